"""From features to probabilities and familiarity in ONNX. The tests hold each part to its numpy original."""

from typing import Any

import numpy as np

from matrec.classify.linear import LinearClassifier
from matrec.classify.scaling import MOST_DEVIATIONS, Scaler
from matrec.classify.settings import STANDARDISING
from matrec.model.exporting.graph import FLOAT, Graph, Value
from matrec.model.familiarity import Familiarity
from matrec.model.novelty import NearestDistance

TINY = 1e-18


def probabilities(g: Graph, features: Value, classifier: Any) -> Value:
    """(n, classes), as the classifier's `predict_proba` gives them."""
    classifier = classifier.deployed() if hasattr(classifier, "deployed") else classifier
    if isinstance(classifier, LinearClassifier):
        scaled = _scaled(g, _columns(g, features, classifier.columns), classifier.scaler)
        scores, temperature = scaled @ classifier.weights.T + classifier.intercept, classifier.temperature
    else:
        scaled = _scaled(g, _columns(g, features, classifier.columns_), classifier.scaler_)
        scores = (_kernel_scores if hasattr(classifier, "kernel") else _votes)(g, scaled, classifier)
        scores, temperature = scores + classifier.intercept_, classifier.temperature_
    temperatures = np.broadcast_to(np.asarray(temperature, float), classifier.classes_.shape)
    return g.Softmax(scores / g.Gather(temperatures, g.ArgMax(scores, axis=1)), axis=1)


def familiarity(g: Graph, features: Value, judge: Familiarity | NearestDistance) -> Value:
    """(n,), as `judge.score` gives it."""
    if isinstance(judge, NearestDistance):
        points = g.Sign(features) * g.Sqrt(g.Abs(features)) * judge.scale_
        points = points if judge.signs_ is None else points @ judge.signs_.astype(np.float32)
        return g.Neg(g.Sqrt(g.ReduceMin(_squared_distances(g, points, judge.references_), [1], keepdims=0)))
    values = _scaled(g, _columns(g, features, judge.columns), judge.scaler_)
    if judge.sketch_:
        columns, signs = judge.sketch_
        values = g.ReduceSum(g.Gather(values, columns, axis=1) * signs, [1], keepdims=0)
    cosines = values / g.Max(g.ReduceL2(values, [1]), TINY) @ judge.references_.T
    claims = (g.Exp(cosines) - 1.0) @ judge.weights_
    return (g.ReduceMax(cosines, [1], keepdims=0) + g.ReduceMax(claims, [1], keepdims=0)) / 2.0


def _columns(g: Graph, features: Value, columns: np.ndarray | None) -> Value:
    return features if columns is None else g.Gather(features, columns, axis=1)


def _scaled(g: Graph, x: Value, scaler: Scaler | None) -> Value:
    if scaler is None:
        return x
    match scaler.name:
        case "l1" | "l2":
            x = x / g.Max((g.ReduceL1 if scaler.name == "l1" else g.ReduceL2)(x, [1]), TINY)
        case "sqrt":
            x = g.Sign(x) * g.Sqrt(g.Abs(x))
        case "log":
            x = g.Sign(x) * g.Log(g.Abs(x) / scaler.offset_ + 1.0)
    x = x - scaler.mean_
    return g.Clip(x * scaler.gain_, -MOST_DEVIATIONS, MOST_DEVIATIONS) if scaler.name in STANDARDISING else x


def _kernel_scores(g: Graph, scaled: Value, svm: Any) -> Value:
    if svm.kernel == "chi2":
        rows, support = g.Unsqueeze(scaled, [1]), g.value(svm.support_)
        gaps = rows - support
        distances = g.ReduceSum(gaps * gaps / (rows + support + TINY), [2], keepdims=0)
    else:
        distances = _squared_distances(g, scaled, svm.support_)
    return g.Exp(distances * -float(svm.gamma_)) @ svm.weights_.T


def _votes(g: Graph, scaled: Value, knn: Any) -> Value:
    count = min(knn.neighbours, len(knn.targets_))
    _, nearest = g.TopK(_squared_distances(g, scaled, knn.support_), [count], largest=0, outputs=2)
    targets = g.Unsqueeze(g.Gather(knn.targets_, nearest), [2])  # (n, count, 1)
    votes = g.Equal(targets, np.arange(len(knn.classes_))).to(FLOAT)
    return g.ReduceSum(votes * (1 + 0.5 ** np.arange(1, count + 1)[:, None]), [1], keepdims=0)


def _squared_distances(g: Graph, rows: Value, others: np.ndarray) -> Value:
    return g.Relu(g.ReduceSumSquare(rows, [1]) - rows @ (2 * others.T) + np.vecdot(others, others))
