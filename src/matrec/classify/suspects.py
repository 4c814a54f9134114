"""Ranks the labels that are probably wrong, by what the other specimens say about each photo."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from matrec.classify import calibration

_WRONG_SHARE = 0.05  # of labels, believed before the photos are seen
_ROUNDS = 4  # of predicting, each from the labels as the last one corrected them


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
        odds = _cleaned_probabilities(np.asarray(features, np.float32), targets, groups, seed)
    given = np.arange(len(targets)), targets
    known = np.isfinite(odds).all(axis=1) & (np.bincount(targets)[targets] > 1)
    odds[~known] = 1
    score = np.where(known, 1 - _beliefs(odds, targets)[given], 0.0)
    odds[given] = -1
    return Suspects(classes[odds.argmax(axis=1)], score)


def _cleaned_probabilities(
    features: np.ndarray, targets: np.ndarray, groups: ArrayLike | None, seed: int
) -> np.ndarray:
    """Each photo's class probabilities, (n, classes), with rare classes counting as much as any."""
    from matrec.classify.ridge import leave_out  # ranking given probabilities takes numpy alone
    from matrec.core.parallel import single_threaded

    weights = calibration.class_weights(targets)
    beliefs = np.eye(len(weights))[targets]
    with single_threaded():
        predict = leave_out(features, targets, groups, seed)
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
