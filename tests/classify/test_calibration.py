import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.utils.class_weight import compute_class_weight

from matrec.classify.calibration import class_weights, fit_temperature, judge, probabilities


@pytest.mark.parametrize("temperature", [0.01, 3.0])
def test_recovers_a_planted_temperature(temperature):
    rng = np.random.default_rng(0)
    logits = 2 * rng.normal(size=(8000, 5))
    targets = rng.multinomial(1, softmax(logits, axis=1)).argmax(axis=1)
    assert fit_temperature(logits * temperature, targets) == pytest.approx(temperature, rel=0.04)


@pytest.mark.parametrize("count", [8, 98])
def test_a_run_without_mistakes_gives_laplaces_rule_not_certainty(count):
    targets = np.arange(count) % 4
    scores = np.eye(4)[targets]
    confidence = probabilities(scores, fit_temperature(scores, targets)).max(axis=1)
    np.testing.assert_allclose(confidence, (count + 1) / (count + 2), rtol=1e-3)


def test_useless_scores_give_even_odds():
    scores = np.eye(2)[[0, 1] * 5]
    np.testing.assert_allclose(probabilities(scores, fit_temperature(scores, [1, 0] * 5)), 0.5, atol=1e-3)
    assert fit_temperature(np.zeros((4, 2)), [0, 1, 0, 1]) == fit_temperature(np.zeros((0, 2)), []) == 1


@given(st.integers(1, 30), st.integers(2, 6), st.integers(-8, 8))
def test_the_order_of_the_classes_is_kept(count, classes, exponent):
    rng = np.random.default_rng(count)
    scores = rng.normal(size=(count, classes)) * 10.0**exponent
    weights = rng.uniform(0.1, 10, classes) if count % 2 else None
    odds = probabilities(scores, fit_temperature(scores, rng.integers(classes, size=count), weights))
    np.testing.assert_array_equal(odds.argmax(axis=1), scores.argmax(axis=1))
    np.testing.assert_allclose(odds.sum(axis=1), 1)


def test_class_weights_match_scikit_learn():
    targets = np.repeat([0, 1, 2], [50, 7, 1])
    expected = compute_class_weight("balanced", classes=np.arange(3), y=targets)
    np.testing.assert_allclose(class_weights(targets), expected)


def test_the_criterion_tells_apart_equal_accuracies():
    targets = np.arange(10) % 2
    scores = np.eye(2)[targets]
    scores[0] = [0, 0.1]
    near_miss = judge(scores, targets, np.ones(2)).loss
    scores[0] = [0, 1]
    assert near_miss < judge(scores, targets, np.ones(2)).loss


def test_always_answering_the_common_class_is_judged_as_guessing():
    targets = np.repeat([0, 1], [380, 20])
    assert judge(np.tile([1.0, 0.0], (400, 1)), targets, class_weights(targets)).loss == pytest.approx(
        0.5, abs=0.01
    )


def test_the_offsets_undo_the_prior_in_true_log_odds():
    targets = np.repeat([0, 1], [18_000, 2000])
    evidence = np.random.default_rng(0).normal(2 * targets - 1)
    scores = np.column_stack([0 * evidence, 2 * evidence - np.log(9)])
    offsets = judge(scores, targets, class_weights(targets)).offsets
    assert offsets[1] - offsets[0] == pytest.approx(np.log(9), abs=0.1)
