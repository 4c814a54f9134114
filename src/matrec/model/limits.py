"""Tries a model on training photos that stand for new ones: whole specimens, held out."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from matrec.classify.calibration import probabilities
from matrec.model.familiarity import Familiarity, Fold
from matrec.model.precision import Answers
from matrec.splits.folds import inner_folds

FOLDS = 10


class Limits(NamedTuple):
    familiarity: Familiarity
    answers: Answers


def fit_limits(
    extractor: Any,
    classifier: Any,
    features: np.ndarray,
    labels: np.ndarray,
    groups: np.ndarray,
    seed: int,
    pieces: int = 1,
) -> Limits:
    """The test for unfamiliar photos, and the answers on held-out photos, given the fitted parts."""
    if held := getattr(extractor, "held_out_", None):  # what a network has learned looks too familiar to it
        rows, of_photo = np.unique(held["rows"] // pieces, return_inverse=True)
        embeddings, logits = (_means(held[name], of_photo) for name in ("embeddings", "logits"))
        folds: Iterable[Fold] = [Fold(rows, embeddings)]
        confidence = probabilities(logits, 1.0).max(axis=1)
        right = classifier.classes_[logits.argmax(axis=1)] == labels[rows]
    else:
        folds = (Fold(out, features[out]) for _, out in inner_folds(labels, groups, FOLDS, seed))
        rows, confidence, right = np.empty(0, int), np.empty(0), np.empty(0, bool)
        if inner := getattr(classifier, "held_out_", None):
            rows, confidence, right = inner.images, inner.confidence, inner.right
    judge = Familiarity(seed=seed, columns=extractor.views().get("mean"))
    unfamiliar = judge.fit_held_out(features, labels, folds) < judge.limit_
    return Limits(judge, Answers(rows, confidence, right, ~unfamiliar[rows]))


def _means(values: np.ndarray, index: np.ndarray) -> np.ndarray:
    sums = np.zeros((index.max() + 1, values.shape[1]))
    np.add.at(sums, index, values)
    return sums / np.bincount(index)[:, None]
