"""Sets a model's limits from training photos that stand for new ones: whole specimens, held out."""

from typing import Any

import numpy as np

from matrec.classify.calibration import probabilities
from matrec.core.errors import MatrecError
from matrec.model.familiarity import Familiarity, HeldOut
from matrec.model.precision import Threshold, find_threshold
from matrec.splits.folds import codes, inner_folds, split_units

FOLDS = 10


def fit_limits(
    extractor: Any,
    classifier: Any,
    features: np.ndarray,
    labels: np.ndarray,
    groups: np.ndarray,
    seed: int,
    precision: float | None = None,
    pieces: int = 1,
) -> tuple[Familiarity, Threshold | None]:
    """The test for unfamiliar photos, and the threshold that reaches `precision`, given the fitted parts."""
    held = getattr(extractor, "held_out_", None)
    if held:  # a network's embeddings of the photos that it learned from look too familiar
        rows, of_photo, counts = np.unique(held["rows"] // pieces, return_inverse=True, return_counts=True)
        embeddings, logits = (_means(held[name], of_photo, counts) for name in ("embeddings", "logits"))
        folds = [HeldOut(rows, embeddings)]
    else:
        folds = [HeldOut(rows, features[rows]) for _, rows in inner_folds(labels, groups, FOLDS, seed)]
    judge = Familiarity(seed=seed, columns=getattr(classifier, "columns_", None))
    familiarity = judge.fit_held_out(features, labels, folds)
    if precision is None:
        return judge, None
    if held:
        confidence = probabilities(logits, 1.0).max(axis=1)
        right = classifier.classes_[logits.argmax(axis=1)] == labels[rows]
    elif answers := getattr(classifier, "held_out_", None):
        rows, confidence, right = answers.images, answers.confidence, answers.right
    else:
        raise MatrecError("A precision is measured on held-out photos. Set train.validation above 0.")
    familiar = ~(familiarity[rows] < judge.limit_)
    return judge, find_threshold(confidence, right, specimens_of(labels, groups)[rows], familiar, precision)


def specimens_of(labels: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The units that are held out whole."""
    return split_units(codes(labels), codes(groups))


def _means(values: np.ndarray, index: np.ndarray, counts: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(counts), values.shape[1]))
    np.add.at(sums, index, values)
    return sums / counts[:, None]
