"""Stratified folds that keep groups whole."""

from collections import Counter

import numpy as np
from numpy.typing import ArrayLike


def inner_folds(
    labels: ArrayLike, groups: ArrayLike | None, count: int, seed: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Divide a training set into validation folds.

    A group stays on one side, except in a class that has only one, which is split by image. Every
    training side holds every class, so a class of one image is never validated.

    Parameters
    ----------
    labels : array of shape (n,)
    groups : array of shape (n,), or None
        The specimen of each image.
    count : int
        Folds wanted, 2 or more. Fewer come back when the typical class has fewer groups than that.
    seed : int

    Returns
    -------
    list of (train, validation) index arrays
        Empty only when nothing can be held out, as with one image a class.
    """
    classes = codes(labels)
    units = np.arange(len(classes)) if groups is None else split_units(classes, codes(groups))
    folds = assign_folds(classes, units, count, np.random.default_rng(seed))
    indispensable = in_lone_group(classes, folds)
    folds[np.isin(units, units[indispensable])] = -1
    return [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds[folds >= 0])]


def assign_folds(classes: np.ndarray, groups: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Return each image's fold, (n,), given `codes` of its class and group.

    Groups go, largest first, to the fold that holds the least of their classes. There are at most
    `count` folds, and no more than the median class has groups.
    """
    count = max(2, min(count, int(np.median(groups_per_class(classes, groups)))))
    sizes, weights = np.bincount(groups), (1 / np.bincount(classes) ** 2).tolist()
    content: list[list[tuple[int, int]]] = [[] for _ in sizes]  # for each group: (class, images)
    for (group, label), images in Counter(zip(groups.tolist(), classes.tolist(), strict=True)).items():
        content[group].append((label, images))
    held, totals = [[0] * len(weights) for _ in range(count)], [0] * count  # images: by class, and in all
    fold_of_group = np.empty(len(sizes), int)
    order = rng.permutation(len(sizes))
    for group in order[np.argsort(-sizes[order], kind="stable")].tolist():
        crowding = [sum(fold[k] * images * weights[k] for k, images in content[group]) for fold in held]
        fold = fold_of_group[group] = min(zip(crowding, totals, range(count), strict=True))[2]
        for label, images in content[group]:
            held[fold][label] += images
            totals[fold] += images
    return fold_of_group[groups]


def split_units(classes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Number what stays on one side, (n,): each group, or each image where a class has only one group."""
    return codes(np.where(in_lone_group(classes, groups), len(groups) + np.arange(len(groups)), groups))


def in_lone_group(classes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Whether each image's class has only one group, (n,), given `codes` of both."""
    return groups_per_class(classes, groups)[classes] == 1


def groups_per_class(classes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Count the distinct groups in each class, (classes,), given `codes` of both."""
    width = groups.max() + 1
    return np.bincount(np.unique(classes * width + groups) // width)


def codes(values: ArrayLike) -> np.ndarray:
    """Number the distinct values 0, 1, ... in sorted order, (n,)."""
    return np.unique(np.asarray(values), return_inverse=True)[1]


def members(numbers: np.ndarray) -> list[np.ndarray]:
    """The sorted indices that share each distinct number, in the order of the numbers."""
    order = np.argsort(numbers, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)
