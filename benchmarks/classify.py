"""The chi-squared kernel and the SVM search, beside scikit-learn's.

The peer's search is as cheap as scikit-learn allows: kernels computed once, all cores, no calibration,
and only the values of C that matrec needed to find its choice.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from joblib import parallel_config
from sklearn.metrics.pairwise import additive_chi2_kernel, euclidean_distances
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize, scale
from sklearn.svm import SVC

from benchmarks.harness import Ratio, best_seconds
from matrec.classify.neighbours import NearestNeighbours
from matrec.classify.pairwise import chi2_distances
from matrec.classify.search import c_grid
from matrec.classify.svm import GAMMA_GRID, KernelSVM
from matrec.splits.folds import inner_folds

CLASSES, SPECIMENS, SHOTS, BINS = 11, 3, 45, 1600


def histograms() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Synthetic features, labels and specimens, in which the shots of a specimen resemble each other."""
    rng = np.random.default_rng(0)
    groups = np.arange(CLASSES * SPECIMENS).repeat(SHOTS)
    labels = groups // SPECIMENS
    causes = sum(
        spread * rng.normal(size=(index.max() + 1, 48))[index]
        for spread, index in [(0.6, labels), (0.5, groups), (1.0, np.arange(len(groups)))]
    )
    counts = rng.poisson(3 * np.exp(causes @ rng.normal(0, 0.08, (48, BINS))))
    return (counts / counts.sum(axis=1, keepdims=True)).astype(np.float32), labels, groups


def scalings(features: np.ndarray) -> list[np.ndarray]:
    return [scale(np.sqrt(features, dtype=float)), scale(np.log(features + 1e-5, dtype=float))]


def peer_search(kernel: str, features: np.ndarray, labels: np.ndarray, folds: list, chosen_c: float) -> None:
    if kernel == "linear":
        kernels = [scaled @ scaled.T for scaled in scalings(features)]
    else:
        chi2 = kernel == "chi2"
        squared = partial(euclidean_distances, squared=True)
        distances = [-additive_chi2_kernel(features)] if chi2 else map(squared, scalings(features))
        kernels = [np.exp(-step * pairs / pairs.mean()) for pairs in distances for step in GAMMA_GRID]
    searches = []
    for matrix in kernels:
        grid = c_grid(len(labels)) / (matrix.diagonal().mean() - matrix.mean())
        values = {"C": grid[: np.searchsorted(grid, 1.5 * chosen_c) + 1]}
        search = GridSearchCV(SVC(kernel="precomputed"), values, cv=folds, refit=False, n_jobs=-1)
        with parallel_config("threading"):
            searches.append(search.fit(matrix, labels))
    best = int(np.argmax([search.best_score_ for search in searches]))
    SVC(kernel="precomputed", **searches[best].best_params_).fit(kernels[best], labels)


def peer_neighbours(features: np.ndarray, labels: np.ndarray, folds: list) -> None:
    for scaled in [*scalings(features), normalize(features)]:
        search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [3]}, cv=folds).fit(scaled, labels)
    search.predict(scaled)


def run() -> Iterator[Ratio]:
    features, labels, groups = histograms()
    folds = inner_folds(labels, groups, 3, 0)
    size = f"{len(features)} x {BINS} synthetic histograms"
    peer = best_seconds(lambda: additive_chi2_kernel(features), repeats=1)
    ours = best_seconds(lambda: chi2_distances(features))
    yield Ratio(f"Chi-squared matrix, {size}", "scikit-learn", peer, ours, "s")
    for kernel in ("linear", "chi2", "rbf"):
        model = KernelSVM(kernel=kernel)
        ours = best_seconds(partial(model.fit, features, labels, groups))
        peer = best_seconds(
            partial(peer_search, kernel, features, labels, folds, model.choices_["C"]), repeats=1
        )
        yield Ratio(
            f"SVM search, {kernel}, {size}", "SVC in GridSearchCV, kernels precomputed", peer, ours, "s"
        )
    ours = best_seconds(lambda: NearestNeighbours().fit(features, labels, groups).predict(features))
    peer = best_seconds(lambda: peer_neighbours(features, labels, folds))
    yield Ratio(
        f"3-NN search and prediction, {size}", "KNeighborsClassifier in GridSearchCV", peer, ours, "s"
    )
