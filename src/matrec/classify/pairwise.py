"""Products and distances between all rows of two float32 matrices, in tiles of a fixed size.

Products and distances take `a` of shape (n, d) and `b` of shape (m, d), and give (n, m). Without `b`, they
compare `a` with itself, in half the work.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from matrec.core.jit import compiled
from matrec.core.parallel import parallel_map

_TILE = 256
_TINY = np.float32(1e-18)  # added to one side, against 0 / 0; its square must not underflow, which is slow


def products(a: np.ndarray, b: np.ndarray | None = None) -> np.ndarray:
    """The linear kernel."""
    return _tiled(lambda rows, columns: rows @ columns.T, a, b)


def squared_distances(a: np.ndarray, b: np.ndarray | None = None) -> np.ndarray:
    """Squared Euclidean distances. Centre the rows first, or float32 loses the small ones."""
    distances = products(a, b)
    distances *= -2
    distances += np.vecdot(a, a)[:, None]
    distances += np.vecdot(a, a) if b is None else np.vecdot(b, b)
    return np.maximum(distances, 0, out=distances)


def chi2_distances(a: np.ndarray, b: np.ndarray | None = None) -> np.ndarray:
    """The sums of (x - y)^2 / (x + y), for non-negative rows."""
    return _tiled(_chi2_tile, a, b)


def nearest(a: np.ndarray, b: np.ndarray, count: int) -> np.ndarray:
    """For each row of `a`, the `count` nearest rows of `b`, nearest first, and the earlier of equals."""
    halves = np.vecdot(b, b) / 2
    indices, keys = np.zeros((len(a), count), np.intp), np.full((len(a), count), np.inf, np.float32)

    def fill(rows: slice) -> None:
        for first in range(0, len(b), 2 * _TILE):
            _keep_least(a[rows] @ b[first : first + 2 * _TILE].T, halves, first, keys[rows], indices[rows])

    list(parallel_map(fill, [slice(start, start + 2 * _TILE) for start in range(0, len(a), 2 * _TILE)]))
    return indices


@compiled()
def _keep_least(
    tile: np.ndarray, halves: np.ndarray, first: int, keys: np.ndarray, indices: np.ndarray
) -> None:
    """Insert a tile of products into each row's sorted list, by |b|^2 / 2 - a . b."""
    last, lengths = keys.shape[1] - 1, halves[first:]
    for i in range(len(tile)):
        row, worst, better = tile[i], keys[i, last], False
        for j in range(len(row)):  # vectorised, and most rows end here
            better |= lengths[j] - row[j] < worst
        for j in range(len(row) if better else 0):
            key, place = lengths[j] - row[j], last
            if key < worst:
                while place and key < keys[i, place - 1]:
                    keys[i, place], indices[i, place] = keys[i, place - 1], indices[i, place - 1]
                    place -= 1
                keys[i, place], indices[i, place] = key, first + j
                worst = keys[i, last]


@numba.njit(inline="always")
def _chi2_term(x: Any, y: Any) -> Any:
    gap = x - y
    return gap * gap / (x + y)


@compiled(fastmath={"reassoc", "contract", "nsz"}, error_model="numpy")
def _chi2_tile(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Four rows of `a` at a time, which stay in the first cache while `b` streams past."""
    out = np.empty((len(a) + 3, len(b)), np.float32)
    last = len(a) - 1
    for i in range(0, len(a), 4):
        a0, a1, a2, a3 = a[i], a[min(i + 1, last)], a[min(i + 2, last)], a[min(i + 3, last)]
        for j in range(len(b)):
            s0 = s1 = s2 = s3 = np.float32(0)
            for k in range(a.shape[1]):
                y = b[j, k] + _TINY
                s0 += _chi2_term(a0[k], y)
                s1 += _chi2_term(a1[k], y)
                s2 += _chi2_term(a2[k], y)
                s3 += _chi2_term(a3[k], y)
            out[i, j], out[i + 1, j], out[i + 2, j], out[i + 3, j] = s0, s1, s2, s3
    return out[: len(a)]


def _tiled(function: Callable[..., np.ndarray], a: np.ndarray, b: np.ndarray | None) -> np.ndarray:
    other = a if b is None else b
    out = np.empty((len(a), len(other)), np.float32)

    def fill(corner: tuple[int, int]) -> None:
        rows, columns = (slice(start, start + _TILE) for start in corner)
        out[rows, columns] = tile = function(a[rows], other[columns])
        if b is None and rows != columns:
            out[columns, rows] = tile.T

    corners = [(i, j) for i in range(0, len(a), _TILE) for j in range(0, len(other), _TILE)]
    list(parallel_map(fill, [(i, j) for i, j in corners if b is not None or j <= i]))
    return out
