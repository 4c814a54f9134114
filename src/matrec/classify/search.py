"""Solving the SVMs, and choosing C by their out-of-fold scores."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from matrec.classify.calibration import Verdict, judge
from matrec.classify.dual import descend
from matrec.classify.primal import Spectrum, newton, spectrum_of
from matrec.classify.problems import Problems, Solution
from matrec.classify.sampling import Folds, held_out_images
from matrec.core.parallel import parallel_map

_SEARCH_TOLERANCE = 0.1
_FINAL_TOLERANCE = 0.01
_PLATEAU_END = 10.0  # up to this C, steps are cheap, and a level loss may yet fall
_LEAST_GAIN = 0.001  # in Brier score; for less, the smaller C stays
_LARGE_C = 10.0  # times the variance; the sweeps of coordinate descent grow in proportion
_NARROW, _TALL = 512, 12  # features, and images for each of them
_CROWD = 500  # images inside one margin
_WORTH_THREADS = 1 << 20  # products in one sweep of all the problems
_BLOCK = 12  # problems on one thread, at most


@dataclass
class Trial:
    C: float
    verdict: Verdict
    scores: np.ndarray  # (held-out images, classes)
    start: Solution  # the folds' mean, for the final fit


def c_grid(count: int) -> np.ndarray:
    """The values of C for `count` images whose features have a total variance of 1."""
    grid = 4.0 ** np.arange(-6, 6)
    return grid[grid >= min(1 / 16, 30 / count)]  # the loss is a sum, so more images may want less


class Search(Problems):
    """The problems of one kernel, or of one set of features, with the means to solve them."""

    def best_c(self, folds: Folds, C: float | str, least: float = 0.0) -> Trial:
        """Raise C along the grid, from about `least`, until that stops helping; or try the one C given."""
        count, images = self.signs.shape
        if not folds:
            verdict, scores = Verdict(0.0, np.zeros(len(self.weights)), 1.0), np.empty((0, len(self.weights)))
            return Trial(4 / self.variance if C == "auto" else float(C), verdict, scores, self.zeros(count))
        grid = c_grid(images) / self.variance
        values = grid[2 * grid > min(least, grid[-1])].tolist() if C == "auto" else [float(C)]
        signs = np.concatenate([self.signs * np.isin(np.arange(images), train) for train, _ in folds])
        solution, best = self.zeros(len(signs)), None
        parts = [solution.part(slice(first, first + count)) for first in range(0, len(signs), count)]
        for value in values:
            self._solve(signs, solution, value, _SEARCH_TOLERANCE)
            scores = np.vstack(
                [self.scores(part, held) for part, (_, held) in zip(parts, folds, strict=True)]
            )
            verdict = judge(scores, self.targets[held_out_images(folds)], self.weights)
            if best is None or verdict.loss < best.verdict.loss - _LEAST_GAIN:
                start = Solution(*(np.mean(arrays, axis=0) for arrays in zip(*parts, strict=True)))
                best = Trial(value, verdict, scores, start)
            elif verdict.loss > best.verdict.loss + _LEAST_GAIN or value * self.variance > _PLATEAU_END:
                break
        assert best
        return best

    def refit(self, trial: Trial) -> tuple[Solution, bool]:
        """Solve on all the images, at a trial's C. Also return whether that converged."""
        return trial.start, self._solve(self.signs, trial.start, trial.C, _FINAL_TOLERANCE)

    def _solve(self, signs: np.ndarray, solution: Solution, C: float, tolerance: float) -> bool:
        """`signs` is 0 for an image that a problem leaves out."""
        if C * self.variance > _LARGE_C and not solution.state.any():
            self._solve(signs, solution, 4 / self.variance, _SEARCH_TOLERANCE)  # a start, and a diagnosis
        spectrum = self._spectrum if self._suits_newton(solution, C) else None

        def solve(block: slice) -> bool:
            task = self, signs[block], solution.part(block), C, tolerance
            return descend(*task) if spectrum is None else newton(*task, spectrum)

        shared = self.rows.size * len(signs) > _WORTH_THREADS
        size = min(_BLOCK, -(-len(signs) // 2)) if shared else len(signs)
        return all(list(parallel_map(solve, [slice(p, p + size) for p in range(0, len(signs), size)])))

    def _suits_newton(self, solution: Solution, C: float) -> bool:
        """Descent is slow where more images lie inside the margin than the features can tell apart.

        Once true this stays true, as it must: C never falls, and `newton` leaves the coefficients behind.
        """
        if self.is_kernel:
            return False
        images, width = self.rows.shape
        crowded = np.count_nonzero(solution.coefficients) > min(width / 2, _CROWD) * len(solution.bias)
        tall = width <= _NARROW and images > _TALL * width
        return bool(tall or (crowded and C * self.variance > _LARGE_C))

    @cached_property
    def _spectrum(self) -> Spectrum:
        return spectrum_of(self)
