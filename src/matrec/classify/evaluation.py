"""From the classifiers' names in params.yaml to estimators."""

from collections.abc import Iterable, Mapping
from typing import cast, get_args

import numpy as np

from matrec.classify.base import Classifier
from matrec.classify.neighbours import NearestNeighbours
from matrec.classify.settings import STANDARDISING, ClassifySettings, Kernel
from matrec.classify.svm import KernelSVM
from matrec.core.errors import MatrecError


def make_classifier(
    name: str,
    settings: ClassifySettings,
    seed: int,
    device: str,
    views: Mapping[str, np.ndarray] | None = None,
) -> Classifier:
    """An unfitted classifier. chi2 keeps its own scaling where the shared one gives signed values."""
    if name == "knn":
        return NearestNeighbours(
            neighbours=settings.neighbours,
            scaling=settings.scaling,
            folds=settings.folds,
            seed=seed,
            views=views or None,
        )
    if name not in get_args(Kernel):
        raise MatrecError(f"There is no classifier {name!r}. Choose from: linear, chi2, rbf, knn.")
    return KernelSVM(
        kernel=cast(Kernel, name),
        C=settings.C,
        gamma=settings.gamma,
        scaling="auto" if name == "chi2" and settings.scaling in STANDARDISING else settings.scaling,
        folds=settings.folds,
        seed=seed,
        device=device,
        views=views or None,
    )


def applicable(classifiers: Iterable[str], features: np.ndarray) -> list[str]:
    """The classifiers that can take these features, each once: chi2 is left out for signed ones."""
    return [name for name in dict.fromkeys(classifiers) if name != "chi2" or features.min() >= 0]
