"""One-against-rest SVMs that choose their own scaling, C and gamma."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from matrec.classify.base import Classifier, blocks, search_sample
from matrec.classify.pairwise import chi2_distances, products, squared_distances
from matrec.classify.scaling import Scaler, scalings_to_try
from matrec.classify.search import Folds, Trial, refit, search_c
from matrec.classify.settings import STANDARDISING, Kernel, SVMSettings
from matrec.core.errors import MatrecError
from matrec.core.parallel import parallel_map
from matrec.core.settings import OnDevice, Seeded, settings
from matrec.splits.folds import inner_folds

GAMMA_GRID = (0.25, 1.0, 4.0)  # over the mean distance between training images
_JITTER = 1e-4  # on the diagonal of the landmarks' kernel, which duplicates would make singular


@dataclass
class _Candidate:
    scaler: Scaler
    scaled: np.ndarray  # (n, d)
    pairs: np.ndarray  # (n, n): products for the linear kernel, otherwise distances
    gamma: float | None

    def centred_kernel(self) -> tuple[np.ndarray, np.ndarray]:
        """The kernel with its origin at the mean image, and the column means that were taken off."""
        if self.gamma is None:
            return self.pairs, np.zeros(len(self.pairs), np.float32)  # the scaler has centred them
        kernel = _decay(self.pairs, self.gamma)
        means = kernel.mean(axis=1)
        kernel -= means
        kernel -= means[:, None] - means.mean()
        return kernel, means


@settings
class KernelSVM(SVMSettings, Seeded, OnDevice, Classifier):
    """A support vector machine with the squared hinge loss, and calibrated probabilities.

    Parameters
    ----------
    kernel : {"linear", "chi2", "rbf"}
        chi2 is exp(-gamma sum (x - y)^2 / (x + y)), and takes non-negative features only.
    C, gamma : float or "auto"
    scaling : {"auto", "sqrt", "log", "standard", "l1", "l2", "none"}
        For chi2, "auto" is the better of l1 and none. Otherwise it is standard for signed features,
        and the better of sqrt and log for non-negative ones.
    folds : int
        Inner folds, for choosing and for calibration.
    seed : int
    device : str
        Where chi-squared distances are computed.

    Attributes
    ----------
    classes_ : array of shape (classes,)
    choices_ : dict
        The scaling, C, gamma and solver that were used.
    weights_ : array of shape (classes, d) if linear, else (classes, len(support_))
    intercept_ : array of shape (classes,)
    support_ : array of shape (n, d), or None if linear
        The scaled features that a new image is compared with.
    """

    kernel: Kernel = "linear"

    def check(self) -> None:
        if self.kernel == "chi2" and self.scaling in STANDARDISING:
            raise MatrecError(
                f"scaling={self.scaling!r} gives signed values, which the chi2 kernel cannot take. "
                "Use auto, l1, l2 or none."
            )

    def decision_function(self, X: Any) -> np.ndarray:
        """Decision values of shape (n, classes); for two classes (n,), positive for the second."""
        scores = self._scores(X)
        return (scores[:, 1] - scores[:, 0]) / 2 if len(self.classes_) == 2 else scores

    def _fit(self, features: np.ndarray, targets: np.ndarray, groups: np.ndarray) -> None:
        self._check_sign(features)
        sample = search_sample(targets, self.seed)
        folds = inner_folds(targets[sample], groups[sample], self.folds, self.seed)

        def attempt(candidate: _Candidate) -> Trial:
            return search_c(candidate.centred_kernel()[0], True, targets[sample], folds, self.C, self.seed)

        scalings = scalings_to_try(self.scaling, features, keep_sign=self.kernel == "chi2")
        candidates = self._candidates(features[sample], scalings)
        trials = parallel_map(attempt, candidates, item_bytes=candidates[0].pairs.nbytes)
        best, trial = min(zip(candidates, trials, strict=True), key=lambda pair: pair[1].loss)
        del candidates
        self.scaler_, self.gamma_ = best.scaler, best.gamma
        self.support_ = None if self.kernel == "linear" else best.scaled
        if len(best.scaled) == len(features):
            solver, converged = "exact", self._fit_exact(best, targets, trial)
        else:
            solver = "primal" if self.kernel == "linear" else f"Nystroem, {len(best.scaled)} landmarks"
            fold = inner_folds(targets, groups, self.folds, self.seed)[:1]
            trial, converged = self._fit_large(best, features, targets, fold)
        self.temperature_ = trial.temperature
        solver += "" if converged else ", stopped early"
        self.choices_ = {"scaling": best.scaler.name, "C": trial.C, "gamma": best.gamma, "solver": solver}

    def _candidates(self, features: np.ndarray, scalings: tuple[str, ...]) -> list[_Candidate]:
        """Every scaling with every gamma. The pairs of a scaling are computed once."""

        def with_scaling(name: str) -> list[_Candidate]:
            scaler = Scaler(name, centre=self.kernel != "chi2")
            scaled = scaler.fit_transform(features)
            if self.kernel == "linear":
                return [_Candidate(scaler, scaled, products(scaled), None)]
            distances = self._distances(scaled)
            typical = float(distances.mean()) or 1.0
            gammas = [step / typical for step in GAMMA_GRID] if self.gamma == "auto" else [float(self.gamma)]
            return [_Candidate(scaler, scaled, distances, gamma) for gamma in gammas]

        return [candidate for some in parallel_map(with_scaling, scalings) for candidate in some]

    def _fit_exact(self, best: _Candidate, targets: np.ndarray, trial: Trial) -> bool:
        kernel, means = best.centred_kernel()
        solver, converged = refit(kernel, True, targets, trial, self.seed)
        if self.kernel == "linear":
            self.weights_, self.intercept_ = solver.coefficients @ best.scaled, solver.bias
        else:  # the same function, in terms of the kernel before centring
            self.weights_ = solver.coefficients - solver.coefficients.mean(axis=1, keepdims=True, dtype=float)
            self.intercept_ = solver.bias - self.weights_ @ means
        return converged

    def _fit_large(
        self, best: _Candidate, features: np.ndarray, targets: np.ndarray, fold: Folds
    ) -> tuple[Trial, bool]:
        """Fit a linear SVM to explicit features, choosing C afresh, since it depends on the image count.

        For a kernel they are Nystroem features (Williams and Seeger 2001), with the sample as landmarks.
        """
        root = None
        if best.gamma is not None:
            landmarks = _decay(best.pairs, best.gamma).astype(np.float64)
            landmarks[np.diag_indices_from(landmarks)] += _JITTER
            root = cholesky(landmarks, overwrite_a=True).astype(np.float32)
            del landmarks
        rows = np.empty((len(features), features.shape[1] if root is None else len(root)), np.float32)

        def fill(pair: tuple[np.ndarray, np.ndarray]) -> None:
            block, out = pair
            basis = self._basis(self.scaler_.transform(block))
            out[:] = (
                basis if root is None else solve_triangular(root, basis.T, trans="T", check_finite=False).T
            )

        list(parallel_map(fill, list(zip(blocks(features), blocks(rows), strict=True)), "SVM features"))
        centre = rows.mean(axis=0, dtype=np.float64).astype(np.float32)
        rows -= centre
        trial = search_c(rows, False, targets, fold, self.C, self.seed)
        solver, converged = refit(rows, False, targets, trial, self.seed)
        self.weights_ = solver.state if root is None else solve_triangular(root, solver.state.T).T
        self.intercept_ = solver.bias - solver.state @ centre
        return trial, converged

    def _score(self, scaled: np.ndarray) -> np.ndarray:
        self._check_sign(scaled)
        return self._basis(scaled) @ self.weights_.T.astype(np.float64) + self.intercept_

    def _basis(self, scaled: np.ndarray) -> np.ndarray:
        """What the scores are linear in: the features, or their kernel values against `support_`."""
        return scaled if self.gamma_ is None else _decay(self._distances(scaled, self.support_), self.gamma_)

    def _distances(self, a: np.ndarray, b: np.ndarray | None = None) -> np.ndarray:
        return chi2_distances(a, b, self.device) if self.kernel == "chi2" else squared_distances(a, b)

    def _check_sign(self, features: np.ndarray) -> None:
        if self.kernel == "chi2" and features.min() < 0:
            raise MatrecError(
                "Negative values in data: the chi2 kernel takes non-negative features only, such as "
                "histograms. Use the linear or the rbf kernel."
            )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = self.kernel == "chi2"
        return tags


def _decay(distances: np.ndarray, gamma: float) -> np.ndarray:
    """exp(-gamma * distances), held above the subnormal numbers, on which processors are slow."""
    kernel = distances * np.float32(-gamma)
    return np.exp(np.maximum(kernel, -50, out=kernel), out=kernel)
