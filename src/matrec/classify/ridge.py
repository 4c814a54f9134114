"""Kernel ridge regression, which can leave each specimen out in turn at the cost of one fit."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cholesky, solve_triangular

from matrec.classify.sampling import even_sample
from matrec.classify.scaling import Scaler, scalings_to_try
from matrec.classify.spaces import NystroemSpace, Radial
from matrec.splits.folds import codes, split_units

_RIDGE = 0.05
_LANDMARKS = 3000
_LARGEST_GROUP = 1000  # photos that are left out at once


def leave_out(
    features: np.ndarray, targets: np.ndarray, groups: ArrayLike | None, seed: int
) -> Callable[[np.ndarray], np.ndarray]:
    """A function from values (n, k) to each specimen's, as regression on the other specimens has them.

    With H the hat matrix, a specimen's residuals when left out are (I - H_uu)^-1 times those when left in.
    """
    units = np.arange(len(targets)) if groups is None else split_units(targets, codes(groups))
    scaled = Scaler(scalings_to_try("auto", features)[0]).fit_transform(features)
    kernel = Radial(False, 0.5 / (float(np.vecdot(scaled, scaled).mean()) or 1.0))
    rows = NystroemSpace(scaled, kernel, even_sample(targets, _LANDMARKS, seed)).rows
    root = cholesky(rows.T @ rows + _RIDGE * np.eye(rows.shape[1])).astype(np.float32)
    rows = solve_triangular(root, rows.T, trans="T", overwrite_b=True).T  # now H is rows @ rows.T
    members = np.split(np.argsort(units, kind="stable"), np.cumsum(np.bincount(units))[:-1])
    members = [
        unit[start : start + _LARGEST_GROUP]
        for unit in members
        for start in range(0, len(unit), _LARGEST_GROUP)
    ]
    inverses = [np.linalg.inv(np.eye(len(unit)) - rows[unit] @ rows[unit].T) for unit in members]

    def predict(values: np.ndarray) -> np.ndarray:
        centred = (values - values.mean(axis=0)).astype(np.float32)
        residuals = centred - rows @ (rows.T @ centred)
        for unit, inverse in zip(members, inverses, strict=True):
            residuals[unit] = inverse @ residuals[unit]
        return values - residuals

    return predict
