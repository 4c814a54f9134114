import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import roc_auc_score

from matrec import LBP
from matrec.model import familiarity
from matrec.model.familiarity import RIDGE, Familiarity, Fold
from matrec.model.limits import fit_limits
from tests.model.support import clusters


def test_held_out_scores_are_those_of_a_new_fit_without_the_fold():
    features, labels, _ = clusters(3, 20)
    rows, judge = np.arange(0, 60, 4), Familiarity()
    scores = judge.fit_held_out(features, labels, [Fold(rows, features[rows])])
    kept = np.setdiff1d(np.arange(60), rows)
    cosines = judge.references_ @ judge.references_[kept].T
    ridge = KernelRidge(alpha=RIDGE, kernel="precomputed").fit(
        np.expm1(cosines[kept]), np.eye(3)[labels[kept]]
    )
    expected = (ridge.predict(np.expm1(cosines[rows])).max(1) + cosines[rows].max(1)) / 2
    np.testing.assert_allclose(scores[rows], expected, atol=1e-4)
    assert np.isnan(scores[kept]).all()


@pytest.mark.parametrize("shots", [1, 5])
def test_new_specimens_pass_and_a_new_class_does_not(shots):
    features, labels, groups = clusters(5, 60, shots)
    judge, _ = fit_limits(LBP(), None, features, labels, groups, 0)
    new, kinds, _ = clusters(6, 300, seed=1)
    unfamiliar = judge.score(new) < judge.limit_
    assert 0.02 < unfamiliar[kinds < 5].mean() < 0.08
    assert unfamiliar[kinds == 5].mean() > 0.9


def test_wide_features_and_many_photos_are_cut_down_but_no_class_is(monkeypatch):
    monkeypatch.setattr(familiarity, "MOST_REFERENCES", 40)
    monkeypatch.setattr(familiarity, "MOST_DIMENSIONS", 128)
    features, labels, groups = (part[:203] for part in clusters(3, 100, width=300))
    judge, _ = fit_limits(LBP(), None, features, labels, groups, 0)
    assert judge.references_.shape == (40, 128)
    new, kinds, _ = clusters(4, 50, width=300, seed=1)
    assert roc_auc_score(kinds[100:] == 2, judge.score(new[100:])) > 0.99


def test_one_photo_a_class_and_constant_features_give_numbers():
    judge, _ = fit_limits(LBP(), None, np.ones((2, 5), np.float32), np.arange(2), np.arange(2), 0)
    assert (judge.score(np.ones((1, 5), np.float32)) >= judge.limit_).all()
