"""Describe a source as matrec sees it, problems included."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from matrec.core.errors import MatrecError, listing
from matrec.data.catalogue import look_up
from matrec.data.pack import scan
from matrec.data.settings import CropSettings, VirtualSettings
from matrec.data.store import Index
from matrec.splits.duplicates import find_duplicates
from matrec.splits.protocols import draw_splits
from matrec.splits.settings import SplitSettings


class Inspection(NamedTuple):
    text: str
    has_problems: bool  # whether something would stop an evaluation


def inspect_source(
    name: str,
    source: Path | None,
    *,
    crop: CropSettings,
    splits: SplitSettings,
    virtual: VirtualSettings,
    seed: int,
) -> Inspection:
    """Decode every photo and report classes, sizes, duplicates, the split and all problems.

    Only a source that yields no listing at all raises MatrecError. Nothing is written.
    """
    index, found = scan(name, source, None, crop, virtual, seed)
    title = f"{name} (synthetic)" if look_up(name).synthetic else f"{source} (dataset={name})"
    sections = [f"Source: {title}\nLayout: {found.layout}"]
    if len(index):
        sections += [_classes(index), _sizes(index), _duplicates(index)]
        try:
            sections.append(_split(index, splits, seed))
        except MatrecError as error:
            found.problems.append(str(error).replace("\n", "\n  "))
    if found.ignored:
        sections.append(f"Files not used: {len(found.ignored)}{listing(found.ignored, most=10)}")
    problems = found.problems
    sections.append(f"Problems: {len(problems) or 'none'}{listing(problems, most=len(problems))}")
    return Inspection("\n\n".join(sections), bool(problems))


def _classes(index: Index) -> str:
    counts = Counter(index.labels.tolist())
    specimens = Counter(label for label, group in set(zip(index.labels, index.groups, strict=True)) if group)
    width = max(map(len, counts))
    lines = [
        f"{label:<{width}}  {count:>6}" + (f"  specimens: {specimens[label]}" if specimens else "")
        for label, count in counts.items()
    ]
    text = f"Photos: {len(index)}\nClasses: {len(counts)}{listing(lines, most=len(lines))}"
    spellings = Counter(label.casefold() for label in counts)
    if alike := [label for label in counts if spellings[label.casefold()] > 1]:
        text += f"\nThese differ only in case, and count as different classes: {', '.join(alike)}"
    return text


def _sizes(index: Index) -> str:
    text = f"Sizes: {_size_range(index.sizes)}\nUsed as: "
    text += f"{index.pieces} tiles of " * (index.pieces > 1) + _size_range(index.shapes.reshape(-1, 2))
    if index.white:
        text += (
            f"\n16-bit files: read as {index.white.bit_length()}-bit data (set bit_depth if that is wrong)"
        )
    return text


def _size_range(sizes: np.ndarray) -> str:
    distinct, counts = np.unique(sizes, axis=0, return_counts=True)
    areas = distinct.prod(axis=1)
    smallest, largest, usual = (
        f"{width} x {height}" for height, width in distinct[[areas.argmin(), areas.argmax(), counts.argmax()]]
    )
    return usual if len(distinct) == 1 else f"{smallest} to {largest}, most often {usual}"


def _duplicates(index: Index) -> str:
    copies = find_duplicates(index.signatures)
    sets = [np.flatnonzero(copies == copy) for copy in np.flatnonzero(np.bincount(copies) > 1)]
    lines = [
        " = ".join(index.paths[members[:10]])
        + f" and {len(members) - 10} more" * (len(members) > 10)
        + " (in different classes)" * (len(set(index.labels[members])) > 1)
        for members in sets
    ]
    return f"Sets of duplicates: {len(sets) or 'none'}{listing(lines, most=50)}"


def _split(index: Index, settings: SplitSettings, seed: int) -> str:
    drawn = draw_splits(index, settings, seed)
    lines = (f"{len(train)} train, {len(test)} test" for train, test in drawn.splits)
    return f"Split: {drawn.protocol}{listing(lines)}"
