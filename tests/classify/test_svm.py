import numpy as np
import pytest
from sklearn.datasets import make_circles
from sklearn.metrics.pairwise import chi2_kernel, linear_kernel, rbf_kernel
from sklearn.preprocessing import KernelCenterer
from sklearn.svm import LinearSVC
from sklearn.utils.class_weight import compute_sample_weight

from matrec.classify import calibration, dual, search
from matrec.classify.svm import KernelSVM
from matrec.core.errors import MatrecError

KERNELS = {
    "linear": linear_kernel,
    "chi2": lambda a, b: chi2_kernel(a, b, gamma=3.0),
    "rbf": lambda a, b: rbf_kernel(a, b, gamma=3.0),
}


def liblinear(kernel, train, labels, test, C):
    """The same objective, solved on the kernel's explicit features."""
    train, test = train.astype(float), test.astype(float)
    centre = KernelCenterer().fit(kernel(train, train))
    gram = centre.transform(kernel(train, train))
    values, vectors = np.linalg.eigh(gram)
    basis = vectors[:, values > 1e-9] / np.sqrt(values[values > 1e-9])
    model = LinearSVC(
        C=C, intercept_scaling=(0.1 * gram.diagonal().mean()) ** 0.5, dual=False, tol=1e-9, max_iter=10_000
    )
    model.fit(gram @ basis, labels, sample_weight=compute_sample_weight("balanced", labels))
    return model.decision_function(centre.transform(kernel(test, train)) @ basis)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("C", [10.0, 1000.0])
@pytest.mark.parametrize("counts", [(40, 15), (12,) * 13, (9, 5, 3)])
def test_decision_values_match_liblinear(kernel, C, counts, histograms, monkeypatch):
    monkeypatch.setattr(calibration, "_SHIFT", (0.0, 0.0))  # liblinear adds no offsets
    (train, labels), (test, _) = histograms(counts), histograms(counts, seed=1)
    model = KernelSVM(kernel=kernel, C=C, gamma=3.0, scaling="none").fit(train, labels)
    expected = liblinear(KERNELS[kernel], train, labels, test, C)
    np.testing.assert_allclose(model.decision_function(test), expected, atol=0.03, rtol=0.05)
    assert (model.choices_["C"], model.choices_["solver"]) == (C, "exact")


def test_the_primal_solver_matches_liblinear(histograms, large_past):
    large_past(40)
    (train, labels), (test, _) = histograms(), histograms(seed=1)
    model = KernelSVM(C=10.0, scaling="none").fit(train, labels)
    assert model.choices_["solver"] == "primal"
    expected = liblinear(linear_kernel, train, labels, test, 10.0)
    np.testing.assert_allclose(model.decision_function(test), expected, atol=0.03)


@pytest.mark.parametrize("C", [0.001, 1.0, 100.0])
@pytest.mark.parametrize("counts", [(300, 30), (100, 100, 100), (6,) * 30])
def test_newtons_method_matches_liblinear(C, counts, histograms, monkeypatch):
    monkeypatch.setattr(calibration, "_SHIFT", (0.0, 0.0))
    monkeypatch.setattr(search, "descend", None)
    (train, labels), (test, _) = histograms(counts), histograms(counts, seed=1)
    model = KernelSVM(C=C, scaling="standard").fit(train, labels)
    train, test = map(model.scaler_.transform, (train, test))
    expected = liblinear(linear_kernel, train, labels, test, C)
    scores = test @ model.weights_.T + model.intercept_
    np.testing.assert_allclose(scores[:, 1] if len(counts) == 2 else scores, expected, atol=0.03, rtol=0.05)


@pytest.mark.parametrize("kernel", ["chi2", "rbf"])
def test_nystroem_is_exact_when_the_landmarks_span_the_images(kernel, histograms, large_past):
    large_past(120)
    (train, labels), (test, _) = histograms((4, 4, 4)), histograms(seed=1)
    train, labels = train.repeat(20, axis=0), labels.repeat(20)
    model = KernelSVM(kernel=kernel, C=1.0, gamma=3.0, scaling="none").fit(train, labels)
    assert model.choices_["solver"] == "Nystroem, 12 landmarks" and len(model.support_) == 12
    expected = liblinear(KERNELS[kernel], train, labels, test, 1.0)
    np.testing.assert_allclose(model.decision_function(test), expected, atol=0.03)


def test_the_search_finds_a_curved_boundary():
    (train, labels), test = (make_circles(200, noise=0.08, factor=0.5, random_state=seed) for seed in (0, 1))
    assert KernelSVM(kernel="rbf").fit(train, labels).score(*test) > 0.97


def test_the_search_raises_c_for_a_signal_under_shared_noise():
    rng = np.random.default_rng(0)
    labels = np.arange(400) % 2
    features = rng.normal(size=(400, 1)) + 0.01 * rng.normal(size=(400, 6))
    features[:, 0] += 0.2 * labels
    train, test = (features[:200], labels[:200]), (features[200:], labels[200:])
    assert KernelSVM(C=0.01).fit(*train).score(*test) < 0.7
    assert KernelSVM().fit(*train).score(*test) > 0.99


def test_the_search_picks_the_log_for_features_that_multiply():
    logs = np.random.default_rng(0).uniform(-2, 2, (300, 4))
    assert KernelSVM().fit(np.exp(logs), logs.sum(axis=1) > 0).choices_["scaling"] == "log"


@pytest.mark.parametrize("kernel", KERNELS)
def test_the_unit_of_the_features_does_not_matter(kernel, histograms):
    features, labels = histograms()
    small, large = (
        KernelSVM(kernel=kernel, scaling="none").fit(features * unit, labels).predict_proba(features * unit)
        for unit in (2.0**-12, 2.0**12)
    )
    np.testing.assert_allclose(small, large, atol=0.01)


def test_a_linear_model_keeps_only_weights(histograms):
    model = KernelSVM().fit(*histograms())
    assert model.weights_.shape == (3, 12) and model.support_ is None


def test_a_deployed_linear_model_predicts_the_same(histograms):
    features, labels = histograms((60, 20, 10))
    model = KernelSVM(views={"some": [1, 4, 5, 9]}).fit(features, labels)
    np.testing.assert_allclose(
        model.deployed().predict_proba(features), model.predict_proba(features), atol=1e-6
    )


def test_a_fit_that_was_cut_short_says_so(histograms, monkeypatch):
    monkeypatch.setattr(dual, "_MOST_ROUNDS", 1)
    assert KernelSVM().fit(*histograms()).choices_["solver"] == "exact, stopped early"


def test_chi2_refuses_signed_values(histograms):
    features, labels = histograms()
    with pytest.raises(MatrecError, match="non-negative"):
        KernelSVM(kernel="chi2").fit(features - 0.1, labels)
    with pytest.raises(MatrecError, match="non-negative"):
        KernelSVM(kernel="chi2").fit(features, labels).predict(-features)
    with pytest.raises(MatrecError, match="Use auto, l1"):
        KernelSVM(kernel="chi2", scaling="log").fit(features, labels)
