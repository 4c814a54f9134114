"""Newton's method with conjugate gradients (Keerthi and DeCoste 2005), for SVMs on features.

Its steps cost more than sweeps of coordinate descent, but their number hardly grows with C.
"""

from typing import NamedTuple

import numpy as np
from sklearn.utils.extmath import randomized_svd

from matrec.classify.problems import Problems, Solution
from matrec.core.jit import compiled

_AXES = 128  # principal axes in the preconditioner
_AXES_SAMPLE = 2000
_MOST_STEPS = 100
_MOST_GRADIENTS = 60  # conjugate gradients in one step

_compiled = compiled(fastmath={"reassoc", "contract", "nsz"}, error_model="numpy")


class Spectrum(NamedTuple):
    """The features' covariance, roughly: what all the problems' Hessians have in common."""

    axes: np.ndarray  # (axes, d), orthonormal
    variances: np.ndarray  # (axes,), falling; the last stands for all other directions too


def spectrum_of(problems: Problems) -> Spectrum:
    rows = problems.rows[np.random.default_rng(problems.seed).permutation(len(problems.rows))[:_AXES_SAMPLE]]
    _, lengths, axes = randomized_svd(rows, _AXES, n_iter=1, random_state=problems.seed)
    return Spectrum(np.ascontiguousarray(axes), lengths**2 / len(rows))


def newton(
    problems: Problems, signs: np.ndarray, solution: Solution, C: float, tolerance: float, spectrum: Spectrum
) -> bool:
    """Improve `state` and `bias` until a step moves no score by `tolerance`. Return whether that came."""
    rows, prior, costs = problems.rows, problems.prior, 2 * C * problems.costs
    points = np.column_stack([solution.state, solution.bias]).astype(np.float32)  # (w, b)

    def scores_of(some: np.ndarray) -> np.ndarray:
        return some[:, :-1] @ rows.T + some[:, -1:]

    scores, unsolved = scores_of(points), list(range(len(points)))
    for _ in range(_MOST_STEPS):
        steps = np.array(
            [
                _step(rows, prior, costs, signs[p], scores[p], points[p], tolerance, *spectrum)
                for p in unsolved
            ]
        )
        unsolved = [
            p
            for p, step, change in zip(unsolved, steps, scores_of(steps), strict=True)
            if _advance(prior, costs, signs[p], scores[p], points[p], step, change) > tolerance
        ]
        if not unsolved:
            break
    solution.state[:], solution.bias[:] = points[:, :-1], points[:, -1]
    return not unsolved


@_compiled
def _step(
    rows: np.ndarray,
    prior: float,
    costs: np.ndarray,
    signs: np.ndarray,
    scores: np.ndarray,
    point: np.ndarray,
    shrinkage: float,
    axes: np.ndarray,
    variances: np.ndarray,
) -> np.ndarray:
    """Towards the least-squares fit to the images that are now inside the margin.

    The conjugate gradients stop once the residual is `shrinkage` times the first.
    """
    inside = np.flatnonzero((signs != 0) & (signs * scores < 1))
    width, mass = rows.shape[1], costs[inside].sum()
    penalty = np.ones(width + 1, np.float32)
    penalty[width] = 1 / prior
    residual = -penalty * point
    for i in inside:
        _add(residual, costs[i] * (signs[i] - scores[i]), rows[i])
    gains = (1 / (1 + mass * variances)).astype(np.float32)
    step, direction = np.zeros_like(point), np.zeros_like(point)
    size = goal = 0.0
    for iteration in range(_MOST_GRADIENTS):
        guess = gains[-1] * residual
        guess[:width] += ((gains - gains[-1]) * (axes @ residual[:width])) @ axes
        guess[width] = residual[width] / (1 / prior + mass)
        previous, size = size, _dot(guess, residual)
        if size <= goal:
            break
        if iteration:
            guess += np.float32(size / previous) * direction
        else:
            goal = shrinkage**2 * size
        direction, curvature = guess, penalty * guess
        for i in inside:
            _add(curvature, costs[i] * (_dot(rows[i], direction) + direction[width]), rows[i])
        length = np.float32(size / _dot(direction, curvature))
        step += length * direction
        residual -= length * curvature
    return step


@_compiled
def _advance(
    prior: float,
    costs: np.ndarray,
    signs: np.ndarray,
    scores: np.ndarray,
    point: np.ndarray,
    step: np.ndarray,
    change: np.ndarray,
) -> float:
    """Move `point` and `scores` to the least loss along `step`. Return the most that it changes a score."""
    along = _dot(step[:-1], point) + step[-1] * point[-1] / prior
    square = _dot(step[:-1], step) + step[-1] ** 2 / prior
    if square == 0:
        return 0.0
    length, low, high = 1.0, 0.0, np.inf
    for _ in range(20):  # Newton's method again, on a slope that is piecewise linear, within a bracket
        slope, curvature = along + length * square, square
        for i in range(len(scores)):
            score = scores[i] + length * change[i]
            pull = costs[i] * change[i] * ((signs[i] != 0) & (signs[i] * score < 1))
            slope += pull * (score - signs[i])
            curvature += pull * change[i]
        if abs(slope) <= 0.01 * length * curvature:
            break
        low, high = (length, high) if slope < 0 else (low, length)
        length -= slope / curvature
        if not low < length < high:
            length = (low + high) / 2
    point += np.float32(length) * step
    scores += np.float32(length) * change
    return np.abs(change).max()


@_compiled
def _dot(a: np.ndarray, b: np.ndarray) -> np.float32:
    """Over the length of `a`."""
    total = np.float32(0)
    for k in range(len(a)):
        total += a[k] * b[k]
    return total


@_compiled
def _add(total: np.ndarray, factor: float, row: np.ndarray) -> None:
    """Add `factor` times (row, 1)."""
    single = np.float32(factor)
    for k in range(len(row)):
        total[k] += single * row[k]
    total[len(row)] += single
