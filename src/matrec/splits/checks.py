"""Refuse photos that cannot be split, and name the cause."""

import numpy as np

from matrec.core.errors import MatrecError, listing
from matrec.data.store import Index
from matrec.splits.folds import codes, groups_per_class
from matrec.splits.splits import Split


def check_classes(store: Index, drawn: bool) -> None:
    """Refuse a single class and, if splits are to be `drawn`, a class of a single picture."""
    names, classes = np.unique(store.labels, return_inverse=True)
    if len(names) < 2 and names[0]:
        raise MatrecError(
            f"There is only one class, '{names[0]}'. Give at least two, each in its own folder or "
            "under its own label."
        )
    different = groups_per_class(classes, codes(store.signatures["exact"]))
    if drawn and (small := np.flatnonzero(different < 2).tolist()):
        sizes = np.bincount(classes)
        lines = (
            f"{names[k]}: {'1 photo' if sizes[k] == 1 else f'{sizes[k]} copies of one photo'}" for k in small
        )
        raise MatrecError(
            "These classes are too small to split. Give each at least 2 different photos, or remove "
            f"it:{listing(lines)}"
        )


def untrained(store: Index, splits: list[Split]) -> set[str]:
    """The classes that some split leaves without a training photo."""
    return {name for train, _ in splits for name in np.setdiff1d(store.labels, store.labels[train])}


def check_training(store: Index, splits: list[Split]) -> None:
    if absent := untrained(store, splits):
        raise MatrecError(
            "A split leaves these classes without a training photo. Add photos of further specimens to "
            f"each, or remove it:{listing(sorted(absent))}"
        )
