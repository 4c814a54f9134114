"""Which training images the choices are made on, so that their cost stays bounded."""

import numpy as np

from matrec.splits.folds import inner_folds

Folds = list[tuple[np.ndarray, np.ndarray]]

WHOLE_IMAGES, WHOLE_CLASSES = 4000, 64  # up to both, every choice is made on the whole training set
SAMPLE_IMAGES = 2000
_ENOUGH_HELD_OUT = 1000  # images, if the classes were of equal size


def search_sample(targets: np.ndarray, seed: int) -> np.ndarray:
    """The images on which scalings, views and gammas are compared."""
    if len(targets) <= WHOLE_IMAGES and targets.max() < WHOLE_CLASSES:
        return np.arange(len(targets))
    counts = np.bincount(targets)
    order = np.random.default_rng(seed).permutation(len(counts))
    classes = order[np.argsort(counts[order] < 2, kind="stable")][:WHOLE_CLASSES]  # one image shows nothing
    images = np.flatnonzero(np.isin(targets, classes))
    return images[even_sample(targets[images], SAMPLE_IMAGES, seed)]


def even_sample(targets: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Up to `count` images in their order, drawn from each class in turn."""
    order = np.random.default_rng(seed).permutation(len(targets))
    by_class = np.argsort(targets[order], kind="stable")
    classes, turns = targets[order][by_class], np.empty(len(targets), int)
    turns[by_class] = np.arange(len(targets)) - np.searchsorted(classes, classes)
    return np.sort(order[np.argsort(turns, kind="stable")[:count]])


def enough_folds(targets: np.ndarray, groups: np.ndarray, count: int, seed: int) -> Folds:
    """The first of the inner folds: as many as hold out enough images, of the rare classes too."""
    folds, counts = inner_folds(targets, groups, count, seed), np.bincount(targets)
    effective = len(counts) ** 2 / (1 / counts).sum()  # Kish's size of a weighted sample
    return folds[: int(np.ceil(len(folds) * _ENOUGH_HELD_OUT / effective - 1e-9))]


def held_out_images(folds: Folds) -> np.ndarray:
    return np.concatenate([held for _, held in folds] or [np.empty(0, int)])
