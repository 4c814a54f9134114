"""Say in a few lines how a source was read."""

from collections import Counter

from matrec.core.levels import USUAL_WHITES, Levels
from matrec.data.listing import TABLE
from matrec.data.photos import Listing

MOST_NAMES = 12


def summarise(found: Listing, levels: Levels | None = None) -> str:
    """The layout, the classes, what was decided for the user, and the files that are not used."""
    classes = Counter(photo.label for photo in found.photos if photo.label)
    sentences = [f"Read {counted(len(found.photos), 'photo')} from {found.layout}."]
    if classes:
        names = _some([f"{label} ({count:,})" for label, count in classes.items()])
        sentences.append(f"{len(classes)} class{'es' * (len(classes) > 1)}: {names}.")
    sentences += found.remarks
    if levels:
        sentences.append(describe_levels(levels))
    sentences += [f"{_first_of(paths)}: {note}." for note, paths in found.notes.items()]
    return " ".join([*sentences, describe_unused(found.ignored)])


def describe_levels(levels: Levels) -> str:
    black, white = levels
    if black == 0 and white in USUAL_WHITES:
        return f"16-bit files are read as {white.bit_length()}-bit data."
    return f"16-bit files are scaled from {black} (black) to {white} (white)."


def describe_unused(ignored: dict[str, str]) -> str:
    if not ignored:
        return "Every file is used."
    tables = _some([path for path, why in ignored.items() if why == TABLE])
    kinds = Counter(ignored.values()).most_common()
    parts = [f"{count:,} x {why.partition(';')[0]}{f' ({tables})' * (why == TABLE)}" for why, count in kinds]
    return f"{counted(len(ignored), 'file')} not used: {', '.join(parts)}."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _some(names: list[str]) -> str:
    more = len(names) - MOST_NAMES
    return ", ".join(names[:MOST_NAMES]) + f" and {more} more" * (more > 0)


def _first_of(paths: list[str]) -> str:
    return paths[0] + f" and {len(paths) - 1:,} more" * (len(paths) > 1)
