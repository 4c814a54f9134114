"""Find specimens whose photos share a look but no detail, such as tiles cut from one scan."""

import numpy as np

from matrec.splits.folds import members
from matrec.splits.likeness import mean_cosines, nearest
from matrec.splits.links import by_class, connect

REACH = 5  # an island holds this many nearest photos, in the class, of each of its own
# The most that an island may hold of its class, and its inner distance as a share of that to the next
# island. A large and loose one is more likely a kind of material than a specimen.
LIMITS = ((0.4, 0.8), (0.7, 0.4))
STRANGERS = 0.25  # the most of its photos' neighbours in other classes: more make it a product or a lighting
REPEATED = 0.75  # the most of its photos with a clear link: if more have one, those links tell more


def find_islands(
    points: np.ndarray, classes: np.ndarray, neighbours: np.ndarray, repeated: np.ndarray
) -> np.ndarray:
    """Number the isolated clusters within classes, (n,). Any other photo stands alone.

    Parameters
    ----------
    points : ndarray of shape (n, d)
        Unit vectors, not whitened.
    classes : ndarray of shape (n,)
    neighbours : ndarray of shape (n, k)
        Each photo's most alike photos in any class, best first.
    repeated : ndarray of shape (n,), bool
        Whether a photo has a clear link.
    """
    islands = np.zeros(len(classes), int)
    for own in members(classes):
        islands[own] = _isolated(points[own])
    islands = by_class(islands, classes)
    strangers, sizes = (classes[neighbours[:, :REACH]] != classes[:, None]).mean(axis=1), np.bincount(islands)
    kept = (np.bincount(islands, strangers) <= STRANGERS * sizes) & (
        np.bincount(islands, repeated) <= REPEATED * sizes
    )
    return np.where(kept[islands], islands, -1 - np.arange(len(islands)))


def _isolated(points: np.ndarray) -> np.ndarray:
    alone = np.arange(len(points))
    if len(points) < 2 * (REACH + 1):
        return alone
    clusters = connect(len(points), [(alone.repeat(REACH), nearest(points, REACH).indices.ravel())])
    if clusters.max() == 0:
        return alone
    sizes, means = np.bincount(clusters), np.array([points[own].mean(axis=0) for own in members(clusters)])
    inner, outer = 1 - mean_cosines(means, sizes), 1 - nearest(means, 1).likeness[:, 0]
    kept = np.any([(sizes <= share * len(points)) & (inner <= gap * outer) for share, gap in LIMITS], axis=0)
    return np.where(kept[clusters], len(points) + clusters, alone)
