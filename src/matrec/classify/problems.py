"""Many binary SVMs on the same images, and their solutions.

Each minimises |w|^2 / 2 + b^2 / (2 prior) + C sum cost max(0, 1 - y (w . x + b))^2, where `cost` is the
weight of the image's class, and `prior` is a share of the mean squared length of x.
"""

from typing import NamedTuple

import numpy as np

from matrec.classify.calibration import class_weights

_BIAS_PRIOR = 0.1  # of the variance; more would slow the descent, less would hold the bias back


class Solution(NamedTuple):
    """One row for each problem."""

    coefficients: np.ndarray  # (problems, n): w is the sum of the images, each times its coefficient
    state: np.ndarray  # with a kernel, w . x for every image; otherwise w itself
    bias: np.ndarray  # (problems,)

    def part(self, problems: slice) -> "Solution":
        """Views of some of the rows."""
        return Solution(*(array[problems] for array in self))


class Problems:
    """Each class against the rest. Two classes make one problem, which is positive for the second.

    Parameters
    ----------
    rows : float32 array
        The kernel matrix, (n, n), if `is_kernel`; otherwise the features, (n, d). Centred either way.
    targets : int array of shape (n,)
    """

    def __init__(self, rows: np.ndarray, is_kernel: bool, targets: np.ndarray, seed: int):
        self.rows, self.is_kernel, self.targets, self.seed = rows, is_kernel, targets, seed
        self.lengths = rows.diagonal().copy() if is_kernel else np.vecdot(rows, rows)
        self.variance = max(float(self.lengths.mean()), 0.0) or 1.0
        self.prior = _BIAS_PRIOR * self.variance
        self.weights = class_weights(targets)
        self.costs = self.weights[targets]
        positives = np.arange(len(self.weights) == 2, len(self.weights))
        self.signs = np.where(targets == positives[:, None], np.int8(1), np.int8(-1))  # (problems, n)

    def zeros(self, count: int) -> Solution:
        """A start for `count` problems."""
        coefficients, state = (np.zeros((count, width), np.float32) for width in self.rows.shape)
        return Solution(coefficients, state, np.zeros(count))

    def scores(self, solution: Solution, images: np.ndarray) -> np.ndarray:
        """Decision values, (images, classes)."""
        products = solution.state if self.is_kernel else solution.state @ self.rows.T
        return for_each_class(products[:, images] + solution.bias[:, None]).T


def for_each_class(rows: np.ndarray) -> np.ndarray:
    """From a row for each problem to a row for each class."""
    return np.concatenate([-rows, rows]) if len(rows) == 1 else rows
