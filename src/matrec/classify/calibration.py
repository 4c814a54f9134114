"""From held-out scores to labels that give every class its due, and to probabilities that come true.

Offsets (Menon et al. 2021) move the boundaries to where each class counts the same. Temperatures (Guo et
al. 2017) then turn the scores into probabilities, in the same order. Classes of equal size get no offsets
and one temperature.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

_SHARPNESS = (np.exp(-7.0), np.exp(7.0))  # the scores' spread over the temperature
_SHIFT = (0.0, 1.0)  # of a class's log weight, in its offset; 1 undoes the whole prior
_CAUTION = (-1.0, 2.0)  # the power of a class's weight in its temperature


@dataclass
class Verdict:
    """How good some held-out scores are, with classes counting equally."""

    loss: float
    offsets: np.ndarray  # (classes,), to add to the scores
    temperature: float  # for classes that are equally frequent


def class_weights(targets: ArrayLike) -> np.ndarray:
    """For each class, what gives it the same total as any other, (classes,). An image's mean is 1."""
    counts = np.bincount(np.asarray(targets, int))
    return counts.sum() / (len(counts) * np.maximum(counts, 1))


def probabilities(scores: ArrayLike, temperature: float | np.ndarray) -> np.ndarray:
    """The softmax of `scores / temperature`, (n, classes), in float64.

    With a temperature for each class, a row takes that of its best class.
    """
    values = np.asarray(scores, np.float64)
    logits = values - values.max(axis=1, keepdims=True)
    logits /= temperature[values.argmax(axis=1), None] if isinstance(temperature, np.ndarray) else temperature
    odds = np.exp(logits, out=logits)
    return odds / odds.sum(axis=1, keepdims=True)


def judge(scores: ArrayLike, targets: ArrayLike, weights: np.ndarray) -> Verdict:
    """Fit offsets to held-out scores, and take their calibrated Brier score, with classes counting equally.

    Unlike accuracy, it is smooth, so few images are enough. Unlike cross-entropy, it is bounded, so
    one odd specimen cannot decide. The arguments are those of `fit_temperature`.
    """
    values, spread = _in_spreads(scores)
    targets, rarity = np.asarray(targets, int), np.log(weights)
    if not len(targets):
        return Verdict(0.0, np.zeros(len(weights)), 1.0)
    shares = class_weights(targets)[targets]
    shares /= shares.sum()
    sharpness, shift = _fit_logits(values, targets, shares, rarity)
    errors = probabilities(sharpness * values + shift * rarity, 1.0)
    errors[np.arange(len(targets)), targets] -= 1
    temperature = spread / sharpness
    return Verdict(float(shares @ np.vecdot(errors, errors)), shift * rarity * temperature, temperature)


def fit_temperature(
    scores: ArrayLike, targets: ArrayLike, weights: np.ndarray | None = None
) -> float | np.ndarray:
    """The temperature with the least cross-entropy on held-out scores, for classes as frequent as there.

    Parameters
    ----------
    scores : array of shape (n, classes)
        Logits or decision values of images that the classifier was not fitted to.
    targets : int array of shape (n,)
        The column of each image's class.
    weights : array of shape (classes,), optional
        The `class_weights` of the training set. If they differ, an answer that favours a rare class is
        wrong more often than its scores suggest. Each class then gets its own temperature, fitted to
        whether the answers are right.
    """
    values, spread = _in_spreads(scores)
    if not values.any():
        return 1.0
    targets, shares = np.asarray(targets, int), np.full(len(values), 1 / len(values))
    if weights is None or (weights == 1).all():
        return spread / _fit_logits(values, targets, shares, np.zeros(values.shape[1]))[0]
    answers, rarity = values.argmax(axis=1), np.log(weights)
    others = np.sort(values, axis=1)[:, :-1]

    def objective(point: np.ndarray) -> tuple[float, list[float]]:
        softened = others * np.exp(-point[1] * rarity[answers])[:, None]
        odds = np.exp(point[0] * (softened - softened[:, -1:]))
        against = point[0] * softened[:, -1] + np.log(odds.sum(axis=1))  # the log odds of a wrong answer
        loss, slopes = _cross_entropy(np.outer(against, [0, 1]), (answers != targets).astype(int), shares)
        by_image = slopes[:, 1] * np.vecdot(odds, softened) / odds.sum(axis=1)
        return loss, [by_image.sum(), -point[0] * by_image @ rarity[answers]]

    sharpness, caution = _minimise(objective, _CAUTION)
    return spread / sharpness * np.exp(caution * rarity)


def _fit_logits(
    values: np.ndarray, targets: np.ndarray, shares: np.ndarray, rarity: np.ndarray
) -> list[float]:
    """The factors of `values` and of `rarity` whose sum has the least cross-entropy."""

    def objective(point: np.ndarray) -> tuple[float, list[float]]:
        loss, slopes = _cross_entropy(point[0] * values + point[1] * rarity, targets, shares)
        return loss, [np.vdot(slopes, values), slopes.sum(axis=0) @ rarity]

    return _minimise(objective, _SHIFT)


def _in_spreads(scores: ArrayLike) -> tuple[np.ndarray, float]:
    """The scores less each row's best, in units of a row's mean deviation; and that unit."""
    values = np.asarray(scores, np.float64)
    spread = float(values.std(axis=1).mean() if len(values) else 0) or 1.0
    return (values - values.max(axis=1, keepdims=True)) / spread, spread


def _cross_entropy(logits: np.ndarray, targets: np.ndarray, shares: np.ndarray) -> tuple[float, np.ndarray]:
    """The weighted loss, and its derivative by each of the logits, which are overwritten.

    As in Platt scaling, the right class counts as (n + 1) / (n + 2) likely, not as certain. So n
    answers without a mistake give about that confidence, rather than a temperature of zero.
    """
    count, classes = logits.shape
    other = 1 / (count + 2) / (classes - 1)
    extra, right = 1 - classes * other, (np.arange(count), targets)
    logits -= logits.max(axis=1, keepdims=True)
    wanted = extra * logits[right] + other * logits.sum(axis=1)
    slopes = np.exp(logits, out=logits)
    totals = slopes.sum(axis=1)
    slopes *= (shares / totals)[:, None]
    slopes -= other * shares[:, None]
    slopes[right] -= extra * shares
    return float(shares @ (np.log(totals) - wanted)), slopes


def _minimise(objective: Callable[..., object], bounds: tuple[float, float]) -> list[float]:
    """The best sharpness, and a second parameter within `bounds`."""
    from scipy.optimize import fmin_l_bfgs_b  # prediction does without scipy

    return fmin_l_bfgs_b(objective, np.array([2.0, 0.0]), bounds=[_SHARPNESS, bounds], pgtol=1e-6)[0].tolist()
