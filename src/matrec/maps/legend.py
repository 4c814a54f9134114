"""From the values in a set of masks to classes."""

import re
import unicodedata
from contextlib import suppress

from PIL import ImageColor

from matrec.core.errors import MatrecError, listing
from matrec.maps.masks import Value, colour_text, of_colour
from matrec.maps.settings import MaskSettings

NO_CLASS = ""


def name_values(
    values: set[Value], settings: MaskSettings, inherited: dict[str, str]
) -> tuple[dict[Value, str], dict[str, str]]:
    """Return each value's class or `NO_CLASS`, and a legend that gives the same classes on other masks.

    `inherited` is such a legend, which holds where `settings` say nothing.
    """
    given = {spelling: name for key, name in settings.legend.items() for spelling in _spellings(key)}
    if settings.unlabelled is not None:
        given |= dict.fromkeys(_spellings(settings.unlabelled), NO_CLASS)
    by_index, names, legend, used = _indices_count(values), {}, dict(inherited), set()
    for value in sorted(values):
        meant = of_colour(value.colour) if value.indexed and not by_index else value
        keys = [key for key in (meant.colour, meant.text) if key]
        used.update(keys)
        known = (table[key] for table in (given, inherited) for key in keys if key in table)
        names[value] = legend[meant.text] = unicodedata.normalize("NFC", next(known, meant.text)).strip()
    for value in values:  # another file's palette may be in another order
        if value.indexed and len({names[other] for other in values if other.colour == value.colour}) == 1:
            legend[value.colour] = names[value]
    if settings.legend and not any(used.intersection(_spellings(key)) for key in settings.legend):
        found = listing(sorted({value.text for value in values}, key=natural))
        raise MatrecError(f"maps.legend names none of the values in the masks. They are:{found}")
    return names, given | legend


def in_order(names: dict[Value, str]) -> list[str]:
    """The classes, in the order of their first values."""
    ordered = sorted(names, key=lambda value: natural(value.text))
    return [name for name in dict.fromkeys(names[value] for value in ordered) if name != NO_CLASS]


def natural(text: str) -> tuple[bool, int, str]:
    return not text.isdecimal(), int(text) if text.isdecimal() else 0, text


def _indices_count(values: set[Value]) -> bool:
    """Whether palettes' indices are the classes. Programs that optimise files renumber them in each."""
    indexed = [value for value in values if value.indexed]
    if len({value.text for value in indexed}) < len(indexed):
        return False
    if len({value.colour for value in indexed}) < len(indexed):
        return True
    in_colour = any(of_colour(value.colour).text == value.colour for value in indexed)
    return in_colour and not any(value.text.startswith("#") for value in values)


def _spellings(key: int | str) -> list[str]:
    """A key as it was typed, and as a colour if it can be one: red, ff0000, #f00 or 255,0,0."""
    text = str(key).strip()
    colour = f"#{text}" if re.fullmatch(r"[0-9a-fA-F]{6}", text) else f"rgb({text})" if "," in text else text
    with suppress(ValueError):
        return [text, colour_text(*ImageColor.getrgb(colour)[:3])]
    return [text]
