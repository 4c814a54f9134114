"""Contrast normalisation and ZCA whitening."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from matrec.core.parallel import parallel_map, single_threaded
from matrec.core.storage import Storable

if TYPE_CHECKING:
    from torch import Tensor

CONTRAST_FLOOR = 10.0  # added to a patch's variance, in grey levels squared, so that noise stays small
_FIT_PATCHES, _FIT_BLOCK = 32768, 4096


def normalise_contrast(patches: np.ndarray) -> np.ndarray:
    """Subtract each row's mean and divide it by sqrt(variance + 10). Values are in 0..255."""
    centred = np.asarray(patches).astype(np.float32)
    centred -= centred.mean(1, keepdims=True)
    centred /= np.sqrt(np.square(centred).mean(1, keepdims=True) + CONTRAST_FLOOR)
    return centred


@dataclass(eq=False)
class Whitening(Storable):
    """ZCA of contrast-normalised patches, kept as its principal axes.

    Attributes
    ----------
    mean : (pixels,)
    axes : (pixels, pixels), orthonormal columns by falling variance
    variances : (pixels,), along the axes
    epsilon : added to the variances, so that the weakest axes stay weak
    """

    mean: np.ndarray
    axes: np.ndarray
    variances: np.ndarray
    epsilon: float

    def __post_init__(self) -> None:
        parts = self.mean, self.axes, self.variances
        self.mean, self.axes, self.variances = (np.ascontiguousarray(part, np.float32) for part in parts)

    @classmethod
    def fit(cls, patches: np.ndarray, epsilon: float) -> Self:
        """Estimate it from the first of some shuffled uint8 patches, of shape (patches, pixels)."""

        def moments(start: int) -> tuple[np.ndarray, np.ndarray]:
            data = normalise_contrast(used[start : start + _FIT_BLOCK])
            return data.sum(0, dtype=float), data.T @ data

        used = patches[:_FIT_PATCHES]
        mean, second = np.zeros(used.shape[1]), np.zeros((used.shape[1],) * 2)
        for total, products in parallel_map(moments, range(0, len(used), _FIT_BLOCK)):
            mean += total / len(used)
            second += products / len(used)
        with single_threaded():
            variances, axes = np.linalg.eigh(second - np.outer(mean, mean))
        return cls(mean, axes[:, ::-1], variances[::-1].clip(0), epsilon)

    def __call__(self, patches: np.ndarray) -> "Tensor":
        """Whiten raw patches of shape (patches, pixels), for `matrec.s3c.infer`."""
        from torch import from_numpy

        matrix, shift = self.projection(len(self.mean))
        return from_numpy((normalise_contrast(patches) @ matrix + shift) @ self.axes.T)

    def projection(self, rank: int) -> tuple[np.ndarray, np.ndarray]:
        """``normalised @ matrix + shift`` gives a patch's leading whitened components."""
        matrix = self.axes[:, :rank] / np.sqrt(self.variances[:rank] + np.float32(self.epsilon))
        return matrix, -(self.mean[:, None] * matrix).sum(0)

    def whitened_variances(self) -> np.ndarray:
        """The variance along each axis after whitening, from near 1 down to 0."""
        return self.variances / (self.variances + self.epsilon)
