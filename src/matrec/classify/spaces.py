"""An SVM's feature space: how its problems are posed there, and how their solution scores a new image."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import spstrf, strtri

from matrec.classify.base import blocks
from matrec.classify.pairwise import chi2_distances, products, squared_distances
from matrec.classify.problems import Solution
from matrec.classify.sampling import even_sample
from matrec.core.parallel import parallel_map

EXACT_LIMIT = 6000  # the most images of which every pair is compared
LANDMARKS = (2000, 4000)  # the images that stand for a larger set: more for many features or classes
_RESIDUAL = 1e-4  # of the kernel's diagonal: an image that the landmarks span to within this adds nothing
_PANEL = 512  # columns of a triangular matrix in one product


@dataclass
class Radial:
    """The kernel exp(-gamma * distance)."""

    chi2: bool
    gamma: float

    def __call__(self, a: np.ndarray, b: np.ndarray | None = None) -> np.ndarray:
        return self.of(distances(self.chi2, a, b))

    def of(self, distances: np.ndarray) -> np.ndarray:
        """Held above the subnormal numbers, on which processors are slow."""
        kernel = distances * np.float32(-self.gamma)
        return np.exp(np.maximum(kernel, -50, out=kernel), out=kernel)


def distances(chi2: bool, a: np.ndarray, b: np.ndarray | None = None) -> np.ndarray:
    return chi2_distances(a, b) if chi2 else squared_distances(a, b)


class Space:
    """`rows` and `is_kernel` are as `Problems` takes them. `support` is what a kernel compares with."""

    rows: np.ndarray
    is_kernel: bool
    support: np.ndarray | None = None
    solver = "exact"

    def function(self, solution: Solution) -> tuple[np.ndarray, np.ndarray]:
        """Weights and intercepts for the scaled features, or for their kernel values against `support`."""
        raise NotImplementedError


class LinearSpace(Space):
    """Centred features; or their products, where there are few images for so many features."""

    def __init__(self, scaled: np.ndarray):
        self.scaled, self.is_kernel = scaled, len(scaled) <= min(4 * scaled.shape[1], EXACT_LIMIT)
        self.rows = products(scaled) if self.is_kernel else scaled
        self.solver = "exact" if len(scaled) <= EXACT_LIMIT else "primal"

    def function(self, solution: Solution) -> tuple[np.ndarray, np.ndarray]:
        return solution.coefficients @ self.scaled if self.is_kernel else solution.state, solution.bias


class KernelSpace(Space):
    """The whole `kernel` of `scaled`, which is overwritten to put its origin at the mean image."""

    is_kernel = True

    def __init__(self, scaled: np.ndarray, kernel: np.ndarray):
        self.support, self.rows, self.means = scaled, kernel, kernel.mean(axis=1)
        kernel -= self.means
        kernel -= self.means[:, None] - self.means.mean()

    def function(self, solution: Solution) -> tuple[np.ndarray, np.ndarray]:
        weights = solution.coefficients - solution.coefficients.mean(axis=1, keepdims=True, dtype=float)
        return weights, solution.bias - weights @ self.means


class NystroemSpace(Space):
    """Explicit features whose products approximate the kernel (Williams and Seeger 2001).

    A pivoted Cholesky factorisation picks the landmarks among `candidates`, so a smooth kernel needs few.
    """

    is_kernel = False

    def __init__(self, scaled: np.ndarray, kernel: Radial, candidates: np.ndarray):
        among = kernel(scaled[candidates]).T
        factor, pivots, rank, _ = spstrf(among, tol=_RESIDUAL, lower=True, overwrite_a=True)
        self.whitening = np.triu(strtri(factor[:rank, :rank], lower=True)[0].T)
        del among, factor
        self.support, self.solver = scaled[candidates[pivots[:rank] - 1]], f"Nystroem, {rank} landmarks"
        self.rows = np.empty((len(scaled), rank), np.float32)

        def fill(pair: tuple[np.ndarray, np.ndarray]) -> None:
            values, out = kernel(pair[0], self.support), pair[1]
            for end in range(_PANEL, rank + _PANEL, _PANEL):
                out[:, end - _PANEL : end] = values[:, :end] @ self.whitening[:end, end - _PANEL : end]

        list(parallel_map(fill, list(zip(blocks(scaled), blocks(self.rows), strict=True)), "SVM features"))
        self.centre = self.rows.mean(axis=0, dtype=np.float64).astype(np.float32)
        self.rows -= self.centre

    def function(self, solution: Solution) -> tuple[np.ndarray, np.ndarray]:
        return solution.state @ self.whitening.T, solution.bias - solution.state @ self.centre


def space_of(
    scaled: np.ndarray, kernel: Radial | None, pairs: np.ndarray | None, targets: np.ndarray, seed: int
) -> Space:
    """The cheapest space for these images. `pairs` are their distances, if those are known already."""
    if kernel is None:
        return LinearSpace(scaled)
    if len(scaled) > EXACT_LIMIT:
        count = np.clip(max(3 * scaled.shape[1], 8 * targets.max()), *LANDMARKS)
        return NystroemSpace(scaled, kernel, even_sample(targets, count, seed))
    return KernelSpace(scaled, kernel(scaled) if pairs is None else kernel.of(pairs))
