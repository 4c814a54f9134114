"""How alike two photos are, once all that many photos share is discounted.

Features are whitened over the whole set. That mutes class, lighting and backdrop, which move many
photos in the same few directions, and leaves what is peculiar to a specimen.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from matrec.core.parallel import parallel_map, single_threaded
from matrec.splits.folds import members

SHRINKAGE = 0.5  # directions with less than this share of the mean variance are not amplified further
BLOCK = 256  # photos compared with all others at a time


class Neighbours(NamedTuple):
    """Each photo's most alike photos, best first, and the least alike."""

    indices: np.ndarray  # (photos, k)
    likeness: np.ndarray  # (photos, k) cosines
    chance: np.ndarray  # (photos,) minus the lowest cosine: how far unrelated photos stray from 0


def whiten(features: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Return unit vectors, (n, d + 1), whose products are the likenesses.

    Features are scaled by their spread within classes, so how distinct the classes are does not matter.
    """
    count, width = features.shape
    points = features - features.mean(axis=0, dtype=np.float64)
    within = sum(len(own) * points[own].var(axis=0) for own in members(classes))
    points /= np.sqrt(within / max(count - classes.max() - 1, 1) + 1e-4 * points.var(axis=0) + 1e-12)
    with single_threaded():
        covariance = points.T @ points / count + SHRINKAGE * width / min(count, width) * np.eye(width)
        points = solve_triangular(cholesky(covariance, lower=True), points.T, lower=True, overwrite_b=True).T
    return unit(np.column_stack([points, np.ones(count)]))  # the ones undo the bias of centring few photos


def standardise(features: np.ndarray) -> np.ndarray:
    """Return unit vectors, (n, d), whose products say how alike photos are in every respect."""
    return unit((features - features.mean(axis=0)) / (features.std(axis=0) + 1e-6))


def unit(points: np.ndarray) -> np.ndarray:
    return (points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-12)).astype(np.float32)


def mean_cosines(means: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The mean cosine between two members of each group of unit vectors, given its mean and size."""
    return (sizes * np.square(means).sum(axis=1) - 1) / np.maximum(sizes - 1, 1)


def nearest(points: np.ndarray, count: int) -> Neighbours:
    """Compare each of two or more points with all others, and keep the `count` nearest."""
    count = min(count, len(points) - 1)

    def search(rows: np.ndarray) -> tuple[np.ndarray, ...]:
        cosines = points[rows] @ points.T
        chance = -cosines.min(axis=1)
        cosines[np.arange(len(rows)), rows] = -np.inf
        best = np.sort(np.argpartition(cosines, -count, axis=1)[:, -count:], axis=1)
        likeness = np.take_along_axis(cosines, best, axis=1)
        order = np.argsort(-likeness, axis=1, kind="stable")
        return np.take_along_axis(best, order, axis=1), np.take_along_axis(likeness, order, axis=1), chance

    found = parallel_map(search, list(blocks(np.arange(len(points)))), item_bytes=12 * BLOCK * len(points))
    return Neighbours(*map(np.concatenate, zip(*found, strict=True)))


def blocks(indices: np.ndarray) -> Iterator[np.ndarray]:
    return (indices[start : start + BLOCK] for start in range(0, len(indices), BLOCK))
