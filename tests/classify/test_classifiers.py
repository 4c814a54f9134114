"""What holds for every classifier."""

import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import recall_score
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from sklearn.utils.estimator_checks import check_estimator

from matrec.classify.evaluation import applicable, make_classifier
from matrec.classify.neighbours import NearestNeighbours
from matrec.classify.settings import ClassifySettings
from matrec.classify.svm import KernelSVM
from matrec.core import storage
from matrec.core.errors import MatrecError
from matrec.core.runtime import use_runtime
from matrec.core.settings import parse


@pytest.fixture(params=ClassifySettings().classifiers)
def model(request):
    return make_classifier(request.param, ClassifySettings(), 0, "cpu")


def test_scikit_learns_own_checks(model):
    excused = {"check_methods_subset_invariance": "float32 products round by batch size"}
    if getattr(model, "kernel", None) == "chi2":
        excused["check_decision_proba_consistency"] = "it gives negative values, despite the tag"
    results = check_estimator(model, expected_failed_checks=excused, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_a_row_is_scored_the_same_alone(model, histograms):
    features, labels = histograms()
    together = model.fit(features, labels).predict_proba(features)
    np.testing.assert_allclose(model.predict_proba(features[5:6]), together[5:6], atol=1e-4)


def test_probabilities_are_calibrated_and_agree_with_predict(model, histograms):
    test, truth = histograms((500,) * 4, gap=0.3, seed=1)
    odds = model.fit(*histograms((100,) * 4, gap=0.3)).predict_proba(test)
    np.testing.assert_array_equal(odds.argmax(axis=1), model.predict(test))
    assert 0.35 < model.score(test, truth) < 0.9  # well above chance, well below certainty
    assert odds.max(axis=1).mean() == pytest.approx(model.score(test, truth), abs=0.06)


@pytest.mark.parametrize("limit", [10_000, 300])
def test_rare_classes_are_found_and_their_answers_are_no_surer_than_they_are_right(
    model, histograms, large_past, limit
):
    large_past(limit)
    test, truth = histograms((3000, 200, 200), gap=0.4, seed=1)
    odds = model.fit(*histograms((600, 40, 40), gap=0.4)).predict_proba(test)
    answers = model.predict(test)
    np.testing.assert_array_equal(odds.argmax(axis=1), answers)
    assert recall_score(truth, answers, average=None).min() > (0.55 if hasattr(model, "kernel") else 0.3)
    for side in (answers == 0, answers > 0):
        assert odds[side].max(axis=1).mean() == pytest.approx((answers == truth)[side].mean(), abs=0.1)


def test_equal_classes_get_one_temperature(model, histograms):
    assert isinstance(model.fit(*histograms()).temperature_, float)


@pytest.mark.parametrize("limit", [10_000, 60])
def test_the_view_that_holds_the_signal_is_chosen_and_no_other_column_counts(
    model, histograms, large_past, limit
):
    large_past(limit)
    (signal, labels), (noise, _) = histograms(gap=1), histograms(gap=0, seed=1)
    features = np.hstack([noise, signal])
    plain = clone(model).fit(signal, labels)
    model.set_params(views={"noise": np.arange(12), "signal": np.arange(12, 24)}).fit(features, labels)
    assert model.choices_["view"] == "signal" and "view" not in plain.choices_
    assert model.score(np.hstack([noise[::-1], signal]), labels) == pytest.approx(
        plain.score(signal, labels), abs=0.03
    )
    np.testing.assert_array_equal(
        model.predict_proba(np.hstack([0 * noise, signal])), model.predict_proba(features)
    )


def test_the_first_view_stays_unless_another_is_clearly_better(model, histograms):
    views = {"first": list(range(12)), "same": list(range(11, -1, -1))}
    assert model.set_params(views=views).fit(*histograms()).choices_["view"] == "first"


def test_held_out_answers_foretell_the_accuracy_on_new_specimens(model, histograms):
    features, labels = histograms((100,) * 3, gap=0.3)
    held = model.fit(features.repeat(2, axis=0), labels.repeat(2), np.arange(600) // 2).held_out_
    assert sorted(held.images) == list(range(600))
    assert held.right.mean() == pytest.approx(model.score(*histograms((500,) * 3, gap=0.3, seed=1)), abs=0.07)
    assert held.confidence.mean() == pytest.approx(held.right.mean(), abs=0.05)


def test_many_classes_of_few_images(model, histograms):
    model.fit(*histograms((4,) * 80, gap=2))
    assert model.score(*histograms((4,) * 80, gap=2, seed=1)) > 0.75


@pytest.mark.parametrize("counts", [(5, 5), (3, 3, 3), (200, 5), (30, 30, 2)])
def test_small_and_unbalanced_classes_are_all_found(model, histograms, counts):
    test, truth = histograms((30,) * len(counts), gap=2, seed=1)
    model.fit(*histograms(counts, gap=2))
    assert np.bincount(truth, model.predict(test) == truth).min() >= 22
    assert 0.5 < np.median(model.predict_proba(test).max(axis=1)) < 0.9999


@pytest.mark.parametrize("counts", [(1, 1), (9, 1)])
def test_one_image_in_a_class_is_enough_to_fit(model, histograms, counts):
    features, labels = histograms(counts, gap=2)
    assert np.isfinite(model.fit(features, labels).predict_proba(features)).all()
    assert model.predict(features)[0] == 0


def test_constant_features_give_no_confidence(model):
    odds = model.fit(np.ones((12, 3)), np.arange(12) % 2).predict_proba(np.ones((1, 3)))
    np.testing.assert_allclose(odds, 0.5, atol=0.05)


def test_groups_keep_shots_of_a_specimen_from_vouching_for_each_other(model):
    rng = np.random.default_rng(0)
    groups = np.arange(40).repeat(6)
    features = np.exp(rng.normal(size=(40, 60))[groups] + 0.05 * rng.normal(size=(240, 60)))
    labels = groups % 2  # unrelated to the features
    assert model.fit(features, labels).predict_proba(features).max(axis=1).mean() > 0.95
    assert model.fit(features, labels, groups).predict_proba(features).max(axis=1).mean() < 0.8


@pytest.mark.parametrize("limit", [10_000, 60])
def test_workers_and_saving_change_nothing(model, histograms, limit, large_past, tmp_path):
    large_past(limit)
    features, labels = histograms((45,) * 13, gap=1)
    names = np.char.add("class ", labels.astype(str))
    for workers, memory_mb in [(1, 1), (3, 2048)]:
        with use_runtime(workers=workers, memory_mb=memory_mb):
            storage.save(model.fit(features, names), tmp_path / str(workers))
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()
    loaded = storage.load(tmp_path / "1")
    np.testing.assert_array_equal(loaded.predict_proba(features), model.predict_proba(features))
    assert loaded.score(features, names) > 0.9


def test_bad_input_names_its_cause(model, histograms):
    features, labels = histograms()
    with pytest.raises(MatrecError, match="one class"):
        model.fit(features, 0 * labels)
    with pytest.raises(MatrecError, match="NaN"):
        model.fit(features * np.nan, labels)
    with pytest.raises(MatrecError, match="groups"):
        model.fit(features, labels, groups=[1, 2])
    with pytest.raises(MatrecError, match="expecting 12 features"):
        model.fit(features, labels).predict(features[:, :5])
    with pytest.raises(MatrecError, match="'far' must list columns"):
        clone(model).set_params(views={"far": [3, 12]}).fit(features, labels)
    with pytest.raises(MatrecError, match="folds=1"):
        model.set_params(folds=1).fit(features, labels)


def test_in_a_pipeline_under_grid_search(histograms):
    grid = {"kernelsvm__kernel": ["linear", "chi2"], "kernelsvm__C": np.array([1.0, 10.0])}
    search = GridSearchCV(make_pipeline(Normalizer(), KernelSVM()), grid, cv=2, error_score="raise")
    assert search.fit(*histograms(gap=1)).best_score_ > 0.9


def test_neighbours_match_scikit_learn_and_break_ties_by_the_nearest(histograms):
    train, (test, _) = histograms(gap=0.2), histograms((200,) * 3, gap=0.2, seed=1)
    three, one = (KNeighborsClassifier(k).fit(*train) for k in (3, 1))
    tied = three.predict_proba(test).max(axis=1) < 0.5
    assert tied.any()
    expected = np.where(tied, one.predict(test), three.predict(test))
    np.testing.assert_array_equal(NearestNeighbours(scaling="none").fit(*train).predict(test), expected)


def test_settings_reach_the_classifiers():
    settings = parse(ClassifySettings, {"scaling": "log", "C": "1e-2", "neighbours": 5})
    linear, chi2, knn = (make_classifier(name, settings, 7, "cpu") for name in ("linear", "chi2", "knn"))
    assert (linear.scaling, linear.C, linear.seed, chi2.scaling, knn.neighbours) == (
        "log",
        0.01,
        7,
        "auto",
        5,
    )
    assert applicable(["chi2", "rbf", "rbf"], np.array([[-1.0]])) == ["rbf"]
    assert applicable(["chi2", "rbf"], np.array([[0.0]])) == ["chi2", "rbf"]
    with pytest.raises(MatrecError, match="Choose from"):
        make_classifier("forest", settings, 0, "cpu")
    with pytest.raises(MatrecError, match="empty"):
        parse(ClassifySettings, {"classifiers": []})


def test_torch_is_not_imported_on_the_cpu():
    code = (
        "import sys; from matrec.classify.svm import KernelSVM;"
        "KernelSVM(kernel='chi2', device='cpu').fit([[1, 0], [0, 1]], [0, 1]); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
