"""Ranks the labels that are probably wrong, by what the other specimens say about each photo."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from matrec.classify import calibration
from matrec.classify.scaling import standardised

_WRONG_SHARE = 0.05  # of labels, believed before the photos are seen
_SOFTENING = 1 / 3
_ROUNDS = 4  # of predicting, each from the labels as the last one corrected them


class Suspects(NamedTuple):
    suggested: np.ndarray  # (n,) the likeliest label other than the given one
    score: np.ndarray  # (n,) an estimate of the probability that the given label is wrong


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
        odds = _cleaned_probabilities(np.asarray(features), targets, groups, seed)
    given = np.arange(len(targets)), targets
    known = np.isfinite(odds).all(axis=1) & (np.bincount(targets)[targets] > 1)
    odds[~known] = 1
    doubt, softened = 1 - _beliefs(odds, targets)[given], odds**_SOFTENING
    # One strong rival is often only a class that looks alike. So the order comes from softer probabilities,
    # in which all rivals have a say, and the doubts are handed out in that order.
    support, score = (softened[given] / softened.sum(axis=1))[known], np.zeros(len(targets))
    score[known] = np.sort(doubt[known])[np.searchsorted(np.sort(-support), -support)]
    odds[given] = -1
    return Suspects(classes[odds.argmax(axis=1)], score)


def _cleaned_probabilities(
    features: np.ndarray, targets: np.ndarray, groups: ArrayLike | None, seed: int
) -> np.ndarray:
    """Each photo's class probabilities, (n, classes), with rare classes counting as much as any.

    They join a flexible model, which knows look-alikes, and a stiff one, which wrong labels cannot bend.
    """
    from matrec.classify.probes import logistic_scores, ridge_predictor  # these import slowly
    from matrec.core.parallel import single_threaded

    weights, scaled = calibration.class_weights(targets), standardised(features)
    beliefs, given = np.eye(len(weights))[targets], (np.arange(len(targets)), targets)

    def calibrated(scores: np.ndarray) -> np.ndarray:
        trusted = beliefs.argmax(axis=1) == targets
        verdict = calibration.judge(scores[trusted], targets[trusted], weights)
        return (scores + verdict.offsets) / verdict.temperature

    with single_threaded():
        predict = ridge_predictor(scaled, targets, groups, seed)
        for _ in range(_ROUNDS):
            flexible = calibrated(predict(beliefs))
            beliefs = _beliefs(calibration.probabilities(flexible, 1.0), targets)
        stiff = calibrated(logistic_scores(scaled, targets, groups, beliefs[given], seed))
        return calibration.probabilities(flexible + stiff, 2.0)


def _beliefs(odds: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The probabilities of the true class, once the given label is taken into account as well."""
    beliefs = odds * _WRONG_SHARE / (odds.shape[1] - 1)
    given = np.arange(len(targets)), targets
    beliefs[given] = odds[given] * (1 - _WRONG_SHARE)
    return beliefs / beliefs.sum(axis=1, keepdims=True)
