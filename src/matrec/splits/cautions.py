"""What the reader of a figure should know about the photos behind it, in sentences."""

import numpy as np

from matrec.data.store import Index
from matrec.splits.specimens import Specimens
from matrec.splits.splits import Split


def about_specimens(store: Index, specimens: Specimens, conflicts: list[list[int]]) -> list[str]:
    """Cautions that hold however the photos are split."""
    cautions = []
    if specimens.by_image:
        cautions.append(
            f"Only one specimen stands for {some_classes(specimens.by_image)}, so new specimens may be "
            "recognised less often than the figures say. Photograph more specimens."
        )
    if specimens.cut:
        cautions.append(
            f"One big group of look-alikes makes up {some_classes(specimens.cut)}, and was cut where its "
            "photos differ most. If it is one specimen, the figures are too high: photograph more. If it "
            "is many, name them."
        )
    if specimens.unmatched:
        cautions.append(f"The specimen pattern misses {specimens.unmatched} of the file names.")
    if conflicts:
        cautions.append(
            f"{sum(map(len, conflicts))} photos are identical to one with another label, such as "
            f"{' and '.join(store.paths[conflicts[0][:2]])}."
        )
    return cautions


def about_leaks(specimens: Specimens, given: list[Split]) -> list[str]:
    """A given split is never changed, so say how much of its test set was seen in training."""
    groups = specimens.groups
    seen, total = max((int(np.isin(groups[test], groups[train]).sum()), len(test)) for train, test in given)
    kind = "duplicate or look-alike" if specimens.searched else "specimen or duplicate"
    return [leak(seen, total, "test photos", kind)] if seen else []


def leak(seen: int, total: int, photos: str, kind: str) -> str:
    return f"{seen} of {total} {photos} have a {kind} in training, so new specimens may score lower."


def some_classes(names: list[str]) -> str:
    """Name a few classes, or count many."""
    if len(names) > 5:
        return f"each of {len(names)} classes"
    return f"{'each of ' * (len(names) > 1)}{', '.join(map(repr, names))}"
