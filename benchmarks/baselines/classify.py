"""matrec's searches, made with scikit-learn and as cheaply as it allows.

The peer gets the same scalings, gammas, folds and search sample. It computes each kernel once, uses all
cores, does not calibrate, and stops raising C one step past matrec's choice. At each stage a pilot fit,
which is not timed, picks its fastest solver.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from joblib import parallel_config
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import additive_chi2_kernel, euclidean_distances
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, StandardScaler
from sklearn.svm import SVC, LinearSVC

from benchmarks.harness import seconds
from matrec.classify.sampling import enough_folds, search_sample
from matrec.classify.scaling import scalings_to_try
from matrec.classify.search import c_grid
from matrec.classify.spaces import EXACT_LIMIT
from matrec.classify.svm import GAMMA_GRID
from matrec.core.parallel import worker_count
from matrec.splits.folds import codes, inner_folds

PILOT = 4000  # images
SOLVERS = {
    "LinearSVC, primal": partial(LinearSVC, dual=False, tol=1e-3),
    "LinearSVC, dual": partial(
        LinearSVC, dual=True, tol=0.1
    ),  # liblinear's own default, and looser than ours
    "SVC, precomputed": partial(SVC, kernel="precomputed", tol=0.01),
    "SVC": partial(SVC, kernel="rbf", tol=0.01, cache_size=500),
}
BENDS = {"sqrt": np.sqrt, "log": lambda values: np.log(values + np.float32(1e-4)), "standard": None}


def scaler(name: str) -> BaseEstimator:
    if name in BENDS:
        return make_pipeline(FunctionTransformer(BENDS[name]), StandardScaler())
    return FunctionTransformer() if name == "none" else Normalizer(name)


@dataclass
class PeerSVM:
    kernel: str
    chosen_c: float  # matrec's, times the variance in its space
    jobs: int = 1

    def prepare(self, features: np.ndarray, targets: np.ndarray, groups: np.ndarray) -> None:
        """Pick the solvers for the sample and for the whole set."""
        warnings.simplefilter("ignore", ConvergenceWarning)
        self.scalings = scalings_to_try("auto", features, keep_sign=self.kernel == "chi2")
        self.sample = search_sample(targets, 0)
        scaled = scaler(self.scalings[0]).fit_transform(features)
        self.solvers = [self._fastest(scaled[self.sample], targets[self.sample])]
        if len(self.sample) < len(targets):
            self.solvers.append(self._fastest(scaled, targets))

    def fit(self, features: np.ndarray, targets: np.ndarray, groups: np.ndarray) -> None:
        known, solver = codes(targets[self.sample]), self.solvers[0]
        folds, tried = inner_folds(known, groups[self.sample], 3, 0), []
        grid = c_grid(len(known))
        for name in self.scalings:
            self.scaler = scaler(name)
            scaled = self.scaler.fit_transform(features[self.sample])
            for gamma, rows in self._inputs(solver, scaled):
                search = self._search(solver, gamma, rows, known, folds, grid[grid < 8 * self.chosen_c])
                tried.append((search, self.scaler, scaled, gamma, rows))
        search, self.scaler, self.scaled, self.gamma, rows = max(tried, key=lambda each: each[0].best_score_)
        if len(self.sample) < len(targets):
            solver, self.scaled = self.solvers[1], self.scaler.fit_transform(features)
            rows = self._rows(solver, self.scaled)
            folds, grid = enough_folds(targets, groups, 3, 0), self.chosen_c * np.array([1, 4])
            search = self._search(solver, self.gamma, rows, targets, folds, grid)
        self.model = search.estimator.set_params(**search.best_params_).fit(rows, targets)

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self.model.predict(self._rows(self.solvers[-1], self.scaler.transform(features), self.scaled))

    def _search(self, solver: str, gamma, rows, targets, folds, grid) -> GridSearchCV:
        model, variance = self._model(solver, gamma, rows)
        search = GridSearchCV(model, {"C": grid / variance}, cv=folds, refit=False, n_jobs=self.jobs)
        with parallel_config("threading"):
            return search.fit(rows, targets)

    def _model(self, solver: str, gamma: float | None, rows: np.ndarray) -> tuple[BaseEstimator, float]:
        """Also the variance in the solver's space, which is the unit of C."""
        if solver == "SVC":
            return SOLVERS[solver](gamma=gamma), 1 - np.exp(-2 * gamma * rows.var(axis=0).sum())
        precomputed = solver == "SVC, precomputed"
        return SOLVERS[solver](), rows.diagonal().mean() - rows.mean() if precomputed else rows.var(
            axis=0
        ).sum()

    def _inputs(self, solver: str, scaled: np.ndarray) -> list[tuple[float | None, np.ndarray]]:
        if self.kernel == "linear":
            return [(None, self._rows(solver, scaled))]
        if solver == "SVC":
            return [(step / (2 * scaled.var(axis=0).sum()), scaled) for step in GAMMA_GRID]
        distances = self._distances(scaled)
        gammas = [step / distances.mean() for step in GAMMA_GRID]
        return [(gamma, np.exp(-gamma * distances, dtype=float)) for gamma in gammas]

    def _rows(self, solver: str, scaled: np.ndarray, support: np.ndarray | None = None) -> np.ndarray:
        if solver != "SVC, precomputed":
            return scaled
        if self.kernel == "linear":
            return (scaled @ (scaled if support is None else support).T).astype(float)
        return np.exp(-self.gamma * self._distances(scaled, support), dtype=float)

    def _distances(self, a: np.ndarray, b: np.ndarray | None = None) -> np.ndarray:
        return (
            -additive_chi2_kernel(a, b) if self.kernel == "chi2" else euclidean_distances(a, b, squared=True)
        )

    def _fastest(self, scaled: np.ndarray, targets: np.ndarray) -> str:
        names = list(SOLVERS)[:3] if self.kernel == "linear" else ["SVC, precomputed"]
        if len(targets) > EXACT_LIMIT:
            names = names[:2] if self.kernel == "linear" else ["SVC"]
        few = np.random.default_rng(0).permutation(len(targets))[:PILOT]
        if len(names) == 1:
            self.jobs = worker_count() if len(targets) > 200 else 1
            return names[0]
        times = {name: seconds(self._pilot(name, scaled[few], targets[few])) for name in names}
        self.jobs = (
            worker_count() if min(times.values()) > 0.005 else 1
        )  # joblib looks for results every 10 ms
        return min(times, key=times.__getitem__)

    def _pilot(self, solver: str, scaled: np.ndarray, targets: np.ndarray) -> Callable[[], object]:
        rows = self._rows(solver, scaled)
        model, variance = self._model(solver, None, rows)
        return lambda: model.set_params(C=4 * self.chosen_c / variance).fit(rows, targets).predict(rows[::2])


class PeerNeighbours:
    solvers = ("KNeighborsClassifier",)

    def prepare(self, features: np.ndarray, targets: np.ndarray, groups: np.ndarray) -> None:
        scalings = scalings_to_try("auto", features)
        self.scalings = scalings + ("l2",) * (len(scalings) > 1)

    def fit(self, features: np.ndarray, targets: np.ndarray, groups: np.ndarray) -> None:
        sample, search = (
            search_sample(targets, 0),
            partial(GridSearchCV, KNeighborsClassifier(3), {}, refit=False),
        )
        folds = inner_folds(targets[sample], groups[sample], 3, 0)

        def score(name: str) -> float:
            return (
                search(cv=folds)
                .fit(scaler(name).fit_transform(features[sample]), targets[sample])
                .best_score_
            )

        self.model = make_pipeline(scaler(max(self.scalings, key=score)), KNeighborsClassifier(3))
        self.predict = self.model.fit(features, targets).predict
