"""Two quick models with fixed settings, which score each photo from the other specimens alone."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cholesky, solve_triangular
from sklearn.linear_model import LogisticRegression

from matrec.classify.sampling import even_sample
from matrec.classify.spaces import NystroemSpace, Radial
from matrec.core.parallel import parallel_map
from matrec.splits.folds import codes, inner_folds, members, split_units

_RIDGE = 0.05
_LOGISTIC_C = 3.5  # over the features' total variance
_FOLDS = 5
_SAMPLE = 3000  # landmarks of the kernel, and photos in one logistic fit
_LARGEST_GROUP = 1000  # photos that are left out at once


def ridge_predictor(
    scaled: np.ndarray, targets: np.ndarray, groups: ArrayLike | None, seed: int
) -> Callable[[np.ndarray], np.ndarray]:
    """A function that predicts each specimen's values, (n, k), by kernel ridge regression on the others'.

    With H the hat matrix, a specimen's residuals when left out are (I - H_uu)^-1 times those when left in.
    """
    units = np.arange(len(targets)) if groups is None else split_units(targets, codes(groups))
    kernel = Radial(False, 0.5 / _variance(scaled))
    rows = NystroemSpace(scaled, kernel, even_sample(targets, _SAMPLE, seed)).rows
    root = cholesky(rows.T @ rows + _RIDGE * np.eye(rows.shape[1])).astype(np.float32)
    rows = solve_triangular(root, rows.T, trans="T", overwrite_b=True).T  # H is rows @ rows.T + 1 / n
    parts = [
        part for unit in members(units) for part in np.array_split(unit, -(-len(unit) // _LARGEST_GROUP))
    ]
    inverses = [
        np.linalg.inv(np.eye(len(unit)) - rows[unit] @ rows[unit].T - 1 / len(rows)) for unit in parts
    ]

    def predict(values: np.ndarray) -> np.ndarray:
        centred = (values - values.mean(axis=0)).astype(np.float32)
        residuals = centred - rows @ (rows.T @ centred)
        for unit, inverse in zip(parts, inverses, strict=True):
            residuals[unit] = inverse @ residuals[unit]
        return values - residuals

    return predict


def logistic_scores(
    scaled: np.ndarray, targets: np.ndarray, groups: ArrayLike | None, trust: np.ndarray, seed: int
) -> np.ndarray:
    """Out-of-fold log-probabilities, (n, classes), of fits in which each label counts by its `trust`."""
    scores, C = np.zeros((len(targets), targets.max() + 1)), _LOGISTIC_C / _variance(scaled)

    def fill(fold: tuple[np.ndarray, np.ndarray]) -> None:
        train = fold[0][even_sample(targets[fold[0]], max(_SAMPLE, scores.shape[1]), seed)]
        model = LogisticRegression(C=C, max_iter=1000).fit(scaled[train], targets[train], trust[train])
        scores[fold[1]] = np.log(model.predict_proba(scaled[fold[1]]) + 1e-12)

    list(parallel_map(fill, inner_folds(targets, groups, _FOLDS, seed), item_bytes=scaled.nbytes // 2))
    return scores


def _variance(scaled: np.ndarray) -> float:
    return float(np.vecdot(scaled, scaled).mean()) or 1.0
