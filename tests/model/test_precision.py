import numpy as np
import pytest
from scipy.stats import binomtest

from matrec import MatrecError
from matrec.model.precision import CONFIDENCE, Answers, check_enough, find_threshold


def threshold(confidence, right, specimens, familiar, wanted):
    return find_threshold(Answers(np.arange(len(right)), confidence, right, familiar), specimens, wanted)


def answers(count, seed):
    """Calibrated: an answer is right with its stated probability, which is uniform from 0.5 to 1."""
    rng = np.random.default_rng(seed)
    confidence = rng.uniform(0.5, 1, count)
    return confidence, rng.random(count) < confidence, np.arange(count), np.ones(count, bool)


def test_the_threshold_reaches_the_precision_on_new_photos_and_wastes_few():
    reached = np.array([(threshold(*answers(1000, seed), 0.9).probability + 1) / 2 for seed in range(200)])
    assert np.mean(reached >= 0.9) >= CONFIDENCE - 0.03
    assert reached.mean() < 0.92


def test_the_bound_is_clopper_and_pearson_s():
    right = np.arange(100) >= 3
    bound = binomtest(97, 100, alternative="greater").proportion_ci(CONFIDENCE).low
    same = np.full(100, 0.9), right, np.arange(100), np.ones(100, bool)
    assert threshold(*same, bound - 1e-6) == (0.9, 100, 97, 100)
    with pytest.raises(MatrecError, match="cannot support"):
        threshold(*same, bound + 1e-6)


def test_repeat_shots_and_unfamiliar_photos_are_no_evidence():
    confidence, yes = np.linspace(0.6, 1, 300), np.ones(300, bool)
    assert threshold(confidence, yes, np.arange(300), yes, 0.99).accepted == 300
    for specimens, familiar in (np.arange(300) // 10, yes), (np.arange(300), confidence > 0.9), (yes, ~yes):
        with pytest.raises(MatrecError, match="cannot support"):
            threshold(confidence, yes, specimens, familiar, 0.99)


def test_too_few_specimens_are_refused_before_training():
    check_enough(161, 0.99)
    with pytest.raises(MatrecError, match="161 specimens"):
        check_enough(160, 0.99)
