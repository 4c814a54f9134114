"""Describe a source as matrec sees it, problems first."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from matrec.core.errors import MatrecError, listing
from matrec.core.runtime import use_runtime
from matrec.core.settings import values_of
from matrec.data.catalogue import check_content, is_subset, look_up
from matrec.data.listing import MASK, OTHER
from matrec.data.pack import scan
from matrec.data.photos import Listing
from matrec.data.store import Index
from matrec.data.summary import describe_levels
from matrec.params import Params, optional_path
from matrec.splits.duplicates import find_conflicts, find_duplicates, repeated
from matrec.splits.protocols import draw_splits
from matrec.splits.settings import SplitSettings
from matrec.splits.specimens import needs_search
from matrec.steps.download import locate

MOST_LINES = 20  # of a list, unless everything is asked for


class Inspection(NamedTuple):
    text: str
    has_problems: bool  # whether something needs mending


def inspect_photos(params: Params, everything: bool = False) -> Inspection:
    """Decode every photo and report all problems, the classes, sizes, duplicates, split and unused files.

    With `everything`, no list is cut short, and each photo gets a line. Only a source that yields no
    listing at all raises MatrecError. Nothing is written.
    """

    def section(title: str, lines: Sequence[str], most: int = MOST_LINES) -> str:
        most = len(lines) if everything else most
        return f"{title}: {len(lines) or 'none'}{listing(lines, most)}" + " (--all lists them)" * (
            len(lines) > most
        )

    name, seed = params.general.dataset, params.general.seed
    source = locate(name, optional_path(params.general.source))
    with use_runtime(**values_of(params["runtime"])):
        index, found = scan(name, source, None, params["crop"], params["virtual"], seed, params["files"])
    title = f"{name} (synthetic)" if look_up(name).synthetic else f"{source} (dataset={name})"
    sections = ["\n".join([f"Source: {title}", f"Layout: {found.layout}", *found.remarks])]
    if len(index):
        sections[0] += f"\nThis is only a part of {name}." * is_subset(name, index.labels.tolist())
        found.problems += [
            f"{_same(index, members)}: one picture with different labels; keep the right one"
            for members in find_conflicts(index)
        ]
        sections += [_classes(index), _sizes(index), section("Sets of duplicates", _duplicates(index))]
        try:
            check_content(name, index.labels.tolist())
            sections.append(describe_split(index, params["splits"], seed))
        except MatrecError as error:
            found.problems.append(str(error).replace("\n", "\n  "))
    if notes := [f"{path}: {note}" for note, paths in found.notes.items() for path in paths]:
        sections.append(section("Photos used in part", notes))
    if found.ignored:
        sections.append(section("Files not used", _unused(found)))
    if everything:
        sections.append(section("Photos used", _photos(found)))
    return Inspection(
        "\n\n".join([section("Problems", found.problems, 100), *sections]), bool(found.problems)
    )


def _classes(index: Index) -> str:
    counts = Counter(index.labels.tolist())
    specimens = Counter(label for label, group in set(zip(index.labels, index.groups, strict=True)) if group)
    width = max(map(len, counts))
    lines = [
        f"{label:<{width}}  {count:>6}" + (f"  specimens: {specimens[label]}" if specimens else "")
        for label, count in counts.items()
    ]
    return f"Photos: {len(index)}\nClasses: {len(counts)}{listing(lines, most=len(lines))}"


def _sizes(index: Index) -> str:
    text = f"Sizes: {_size_range(index.sizes)}\nUsed as: "
    text += f"{index.pieces} tiles of " * (index.pieces > 1) + _size_range(index.shapes.reshape(-1, 2))
    if index.levels:
        text += f"\n{describe_levels(index.levels)} Set crop.bit_depth if that is wrong."
    return text


def _size_range(sizes: np.ndarray) -> str:
    distinct, counts = np.unique(sizes, axis=0, return_counts=True)
    areas = distinct.prod(axis=1)
    smallest, largest, usual = (
        f"{width} x {height}" for height, width in distinct[[areas.argmin(), areas.argmax(), counts.argmax()]]
    )
    return usual if len(distinct) == 1 else f"{smallest} to {largest}, most often {usual}"


def _duplicates(index: Index) -> list[str]:
    return [
        _same(index, members) + " (in different classes)" * (len(set(index.labels[members])) > 1)
        for members in repeated(find_duplicates(index.signatures))
    ]


def _same(index: Index, members: list[int]) -> str:
    return " = ".join(index.paths[members])


def describe_split(index: Index, settings: SplitSettings, seed: int) -> str:
    drawn = draw_splits(index, settings, seed)
    lines = (f"{len(train)} train, {len(test)} test" for train, test in drawn.splits)
    search = (
        ["evaluate and train will also keep look-alikes together."] if needs_search(index, settings) else []
    )
    return "\n".join([f"Split: {drawn.protocol}{listing(lines)}", *drawn.cautions, *search])


def _unused(found: Listing) -> list[str]:
    """What the user may have expected to be used comes first."""
    files = sorted(found.ignored.items(), key=lambda item: (item[1] == MASK, item[1] == OTHER))
    return [f"{path}: {why}" for path, why in files]


def _photos(found: Listing) -> list[str]:
    return [
        f"{photo.path}: {', '.join(filter(None, (photo.label, photo.group, *photo.roles[:1])))}"
        for photo in found.photos
    ]
