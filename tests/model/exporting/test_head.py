import numpy as np
import pytest

from matrec import LBP, KernelSVM, NearestNeighbours
from matrec.model import familiarity
from matrec.model.exporting import head
from matrec.model.exporting.export import open_session
from matrec.model.exporting.graph import FLOAT, Graph
from matrec.model.limits import fit_limits
from tests.model.support import clusters

CLASSIFIERS = [
    *(KernelSVM(scaling=name) for name in ("standard", "sqrt", "log", "l1", "l2", "none")),
    KernelSVM(views={"some": np.arange(5, 30)}),
    KernelSVM(kernel="rbf", views={"some": np.arange(5, 30)}),
    KernelSVM(kernel="chi2"),
    NearestNeighbours(),
]


def uneven(seed):
    features, labels, groups = (part[:90] for part in clusters(3, 40, spread=2.5, seed=seed))
    return np.abs(features + 1), labels, groups


def run(part, fitted, features):
    g = Graph()
    g.output("out", part(g, g.input("x", FLOAT, ["n", features.shape[1]]), fitted), None)
    return open_session(g.model().SerializeToString()).run(None, {"x": features})[0]


@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=repr)
def test_every_classifier_gives_the_same_probabilities(classifier):
    classifier.fit(*uneven(0))
    new = uneven(1)[0]
    np.testing.assert_allclose(
        run(head.probabilities, classifier, new), classifier.predict_proba(new), atol=1e-3
    )


@pytest.mark.parametrize("dimensions", [16, 2048])
def test_familiarity_is_the_same(monkeypatch, dimensions):
    monkeypatch.setattr(familiarity, "MOST_DIMENSIONS", dimensions)
    judge, _ = fit_limits(LBP(), None, *uneven(0), 0)
    new = uneven(1)[0]
    np.testing.assert_allclose(run(head.familiarity, judge, new), judge.score(new), atol=1e-4)
