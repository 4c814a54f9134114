"""Dual coordinate descent (Hsieh et al. 2008) for SVMs side by side, so that a row is read once for all.

It takes a kernel or features, and needs few sweeps while C is small.
"""

import numpy as np

from matrec.classify.problems import Problems, Solution
from matrec.core.jit import compiled

_MOST_ROUNDS = 250  # a round is one sweep of all images, then short sweeps of those near the margin
_SHORT_SWEEPS = 15


def descend(problems: Problems, signs: np.ndarray, solution: Solution, C: float, tolerance: float) -> bool:
    """Improve `solution` until no margin is more than `tolerance` from optimal. Return whether that came."""
    ridges = 0.5 / (C * problems.costs)
    given = problems.rows, problems.is_kernel, problems.lengths, problems.prior, ridges, tolerance
    return _rounds(given, signs.T.copy(), tuple(solution), problems.seed, _MOST_ROUNDS)


@compiled()
def _rounds(given: tuple, signs: np.ndarray, solution: tuple, seed: int, rounds: int) -> bool:
    np.random.seed(seed)  # noqa: NPY002 (numba's own generator, of which each thread has one)
    for _ in range(rounds):
        active, order = signs.copy(), np.arange(len(signs))
        for sweep in range(1 + _SHORT_SWEEPS):
            np.random.shuffle(order)  # noqa: NPY002
            if not _sweep(*given, order, active, *solution):
                if sweep == 0:
                    return True
                break
            if sweep == 0:
                order = np.flatnonzero(np.abs(active).sum(axis=1))
    return False


@compiled(fastmath={"reassoc", "contract", "nsz"}, error_model="numpy")
def _sweep(
    rows: np.ndarray,
    is_kernel: bool,
    lengths: np.ndarray,
    prior: float,
    ridges: np.ndarray,
    tolerance: float,
    order: np.ndarray,
    active: np.ndarray,  # (n, problems): the signs, set to 0 where an image can be passed over for now
    coefficients: np.ndarray,
    state: np.ndarray,
    bias: np.ndarray,
) -> int:
    """Make each image's coefficient optimal in turn. Return how many moved."""
    moves = 0
    for i in order:
        for p in range(len(state)):
            sign = active[i, p]
            if sign == 0:
                continue
            if is_kernel:
                score = state[p, i]
            else:
                score = np.float32(0)
                for k in range(rows.shape[1]):
                    score += state[p, k] * rows[i, k]
            alpha = sign * coefficients[p, i]
            gradient = sign * (score + bias[p]) - 1 + ridges[i] * alpha
            if alpha == 0 and gradient > tolerance:
                active[i, p] = 0
            elif abs(gradient) > tolerance:
                step = np.float32(sign * max(-gradient / (lengths[i] + prior + ridges[i]), -alpha))
                coefficients[p, i] += step
                bias[p] += step * prior
                for k in range(rows.shape[1]):
                    state[p, k] += step * rows[i, k]
                moves += 1
    return moves
