"""Ranks the labels that are probably wrong, by what the other specimens say about each photo."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cholesky, solve_triangular

from matrec.classify import calibration
from matrec.classify.sampling import even_sample
from matrec.classify.scaling import Scaler, scalings_to_try
from matrec.classify.spaces import NystroemSpace, Radial
from matrec.core.parallel import single_threaded
from matrec.splits.folds import codes, split_units

_WRONG_SHARE = 0.05  # of labels, believed before the photos are seen
_RIDGE = 0.05
_LANDMARKS = 3000
_ROUNDS = 4  # of predicting, each from the labels as the last one corrected them
_LARGEST_GROUP = 1000  # photos that are left out at once


class Suspects(NamedTuple):
    suggested: np.ndarray  # (n,) the likeliest label other than the given one
    score: np.ndarray  # (n,) the probability that the given label is wrong


def find_suspects(
    features: ArrayLike | None,
    labels: ArrayLike,
    groups: ArrayLike | None = None,
    seed: int = 0,
    probabilities: ArrayLike | None = None,
) -> Suspects:
    """Score every photo's label, whatever the splits.

    A photo that nothing can be said about scores 0: the only one of its class, or one without probabilities.

    Parameters
    ----------
    features : array of shape (n, d), or None
        They must not have been fitted to the labels.
    labels : array of shape (n,)
    groups : array of shape (n,), optional
        The specimen of each photo. Its other photos do not vouch for it, unless its class has no others.
    probabilities : array of shape (n, classes), optional
        Held-out ones, in the order of the sorted labels, with NaN for a photo that was never tested.
        They are used where there are no features.
    """
    classes, targets = np.unique(np.asarray(labels), return_inverse=True)
    if features is None:
        odds = np.array(probabilities, np.float64)
    else:
        units = np.arange(len(targets)) if groups is None else split_units(targets, codes(groups))
        with single_threaded():
            odds = _cleaned_probabilities(np.asarray(features, np.float32), targets, units, seed)
    given = np.arange(len(targets)), targets
    known = np.isfinite(odds).all(axis=1) & (np.bincount(targets)[targets] > 1)
    odds[~known] = 1
    score = np.where(known, 1 - _beliefs(odds, targets)[given], 0.0)
    odds[given] = -1
    return Suspects(classes[odds.argmax(axis=1)], score)


def _cleaned_probabilities(
    features: np.ndarray, targets: np.ndarray, units: np.ndarray, seed: int
) -> np.ndarray:
    """Each photo's class probabilities, (n, classes), with rare classes counting as much as any."""
    weights, predict = calibration.class_weights(targets), _leave_out(features, targets, units, seed)
    beliefs = np.eye(len(weights))[targets]
    for _ in range(_ROUNDS):
        scores, trusted = predict(beliefs), beliefs.argmax(axis=1) == targets
        verdict = calibration.judge(scores[trusted], targets[trusted], weights)
        odds = calibration.probabilities(scores + verdict.offsets, verdict.temperature)
        beliefs = _beliefs(odds, targets)
    return odds


def _beliefs(odds: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The probabilities of the true class, once the given label is taken into account as well."""
    beliefs = odds * _WRONG_SHARE / (odds.shape[1] - 1)
    given = np.arange(len(targets)), targets
    beliefs[given] = odds[given] * (1 - _WRONG_SHARE)
    return beliefs / beliefs.sum(axis=1, keepdims=True)


def _leave_out(
    features: np.ndarray, targets: np.ndarray, units: np.ndarray, seed: int
) -> Callable[[np.ndarray], np.ndarray]:
    """A function from values (n, k) to each unit's, as kernel ridge regression on all other units has them.

    With H the hat matrix, a unit's residuals when left out are (I - H_uu)^-1 times those when left in.
    """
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
