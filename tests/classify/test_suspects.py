import subprocess
import sys

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from matrec.classify import probes
from matrec.classify.scaling import standardised
from matrec.classify.suspects import find_suspects
from matrec.core.runtime import use_runtime


@pytest.mark.parametrize("counts", [(60, 60), (50, 50, 50, 50), (200, 15, 15)])
def test_wrong_labels_come_first_with_the_right_ones_suggested(histograms, counts):
    features, truth = histograms(counts, gap=1.5)
    names, wrong = np.array(list("abcd"))[truth], [3, 20, len(truth) - 1]
    labels = names.copy()
    labels[wrong] = "b", "b", "a"
    suggested, score = find_suspects(features, labels)
    assert set(np.flatnonzero(score > 0.2)) == set(wrong)
    np.testing.assert_array_equal(suggested[wrong], names[wrong])
    assert (suggested != labels).all() and 0 <= score.min() <= score.max() <= 1


def test_the_shots_of_a_mislabelled_specimen_do_not_vouch_for_each_other():
    rng, groups = np.random.default_rng(0), np.arange(40).repeat(6)
    labels = groups % 2
    features = rng.normal(size=(40, 60))[groups] + 0.05 * rng.normal(size=(240, 60)) + labels[:, None]
    labels[groups == 0] = 1
    assert find_suspects(features, labels).score[:6].max() < 0.1
    score = find_suspects(features, labels, groups).score
    assert set(np.flatnonzero(score > 0.5)) == set(range(6))


def test_features_that_say_nothing_accuse_nobody():
    features = np.random.default_rng(0).normal(size=(200, 20))
    assert find_suspects(features, np.arange(200) % 10 == 0).score.max() < 0.3


@pytest.mark.parametrize("counts", [(1, 1), (9, 1), (2, 2, 1)])
def test_the_only_photo_of_a_class_is_no_suspect(histograms, counts):
    score = find_suspects(*histograms(counts, gap=2)).score
    assert np.isfinite(score).all() and score[-1] == 0


def test_workers_change_nothing(histograms):
    scores = []
    for workers in (1, 3):
        with use_runtime(workers=workers):
            scores.append(find_suspects(*histograms((200, 200, 200))).score)
    np.testing.assert_array_equal(*scores)


def test_given_probabilities_follow_bayes_and_untested_photos_score_nothing():
    odds = [[0.99, 0.01], [0.01, 0.99], [np.nan, np.nan], [0.5, 0.5], [0.0, 1.0]]
    suggested, score = find_suspects(None, list("aaabb"), probabilities=odds)
    expected = [
        0.01 * 0.05 / (0.01 * 0.05 + 0.99 * 0.95),
        0.99 * 0.05 / (0.99 * 0.05 + 0.01 * 0.95),
        0,
        0.05,
        0,
    ]
    np.testing.assert_allclose(score, expected, atol=1e-12)
    assert "".join(suggested) == "bbbaa"


def test_given_probabilities_need_numpy_alone():
    code = (
        "import sys; from matrec.classify.suspects import find_suspects;"
        "find_suspects(None, [0, 1], probabilities=[[1, 0], [1, 0]]);"
        "print({'scipy', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_leaving_specimens_out_matches_refitting_without_them(histograms):
    features, labels = histograms()
    scaled, groups, values = standardised(features), np.arange(90) // 5, np.eye(3)[labels]
    spectrum, vectors = np.linalg.eigh(rbf_kernel(scaled.astype(float), gamma=0.5 / 12))
    explicit = vectors * np.sqrt(spectrum)
    expected = cross_val_predict(Ridge(0.05), explicit, values, groups=groups, cv=LeaveOneGroupOut())
    np.testing.assert_allclose(probes.ridge_predictor(scaled, labels, groups, 0)(values), expected, atol=2e-3)
