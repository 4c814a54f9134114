"""Patch descriptors whose dot products approximate a match kernel (Bo, Ren and Fox, 2010).

    K(P, Q) = sum over pixels z of P and z' of Q of  m(z) m(z') k(a(z), a(z')) k(y, y') k(x, x')

Here m is a pixel's weight, normalised over its patch, a its attribute and (y, x) its place in the patch.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from matrec.core.jit import compiled
from matrec.core.storage import Storable
from matrec.descriptors.attributes import Attribute

PLACES = np.linspace(0, 1, 5)[:, None]  # basis points along each side of a patch
PLACE_GAMMA = 3


@dataclass(eq=False)
class Components(Storable):
    """Kernel principal components, each a product of a function of attribute, of row and of column."""

    coefficients: np.ndarray  # (basis points, dimensions), of the attribute's kernel functions
    vertical: np.ndarray  # (size, dimensions)
    horizontal: np.ndarray  # (size, dimensions)

    def table(self, attribute: Attribute) -> np.ndarray:
        """The attribute functions at every level: (levels, dimensions) float32."""
        parts = np.array_split(attribute.levels, len(attribute.levels) // 1024 + 1)
        values = (_gaussian(part, attribute.basis, attribute.gamma) @ self.coefficients for part in parts)
        return np.vstack([part.astype(np.float32) for part in values])


def kernel_pca(attribute: Attribute, size: int, dimensions: int) -> Components:
    """The leading components of the joint basis of attributes, rows and columns, without centring.

    Its Gram matrix is a Kronecker product, so its eigenvectors are products of the factors' own.
    """
    strengths, coefficients = _eigenfunctions(attribute.basis, attribute.gamma)
    place_strengths, place_coefficients = _eigenfunctions(PLACES, PLACE_GAMMA)
    profiles = _gaussian((np.arange(size)[:, None] + 0.5) / size, PLACES, PLACE_GAMMA) @ place_coefficients
    joint = np.einsum("a,y,x->ayx", strengths, place_strengths, place_strengths)
    a, y, x = np.unravel_index(np.argsort(-joint, axis=None, kind="stable")[:dimensions], joint.shape)
    return Components(coefficients[:, a], *(profiles[:, k].astype(np.float32, order="C") for k in (y, x)))


def _gaussian(a: np.ndarray, b: np.ndarray, gamma: float) -> np.ndarray:
    return np.exp(-gamma * cdist(a, b, "sqeuclidean"))


def _eigenfunctions(basis: np.ndarray, gamma: float) -> tuple[np.ndarray, np.ndarray]:
    """Eigenvalues of the basis's Gram matrix, and the coefficients of its unit eigenfunctions."""
    values, vectors = np.linalg.eigh(_gaussian(basis, basis, gamma))
    return values, vectors / np.sqrt(values)


@compiled()
def describe(
    levels: np.ndarray,
    weights: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    table: np.ndarray,
    vertical: np.ndarray,
    horizontal: np.ndarray,
    least_norm: float,
) -> np.ndarray:
    """The (rows * columns, dimensions) descriptors of a grid of patches, given by its top-left corners.

    Each column of pixels is summed once for all the patches in a row that overlap it.
    """
    size, dimensions = vertical.shape
    descriptors = np.zeros((len(rows) * len(columns), dimensions), np.float32)
    sums = np.empty((size, dimensions), np.float32)  # of the last `size` columns, in a ring
    energies = np.empty(size, np.float32)
    for row, top in enumerate(rows):
        summed = 0
        for column, left in enumerate(columns):
            for x in range(max(left, summed), left + size):
                slot = x % size
                sums[slot], energies[slot] = 0, 0
                for y in range(size):
                    weight, level = weights[top + y, x], levels[top + y, x]
                    energies[slot] += weight * weight
                    for k in range(dimensions):
                        sums[slot, k] += weight * table[level, k] * vertical[y, k]
            summed = left + size
            scale = np.float32(1 / max(np.sqrt(energies.sum()), least_norm))
            patch = row * len(columns) + column
            for x in range(size):
                slot = (left + x) % size
                for k in range(dimensions):
                    descriptors[patch, k] += scale * sums[slot, k] * horizontal[x, k]
    return descriptors
