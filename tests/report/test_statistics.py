import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from matrec.report.statistics import (
    Estimate,
    Tally,
    estimate,
    paired_difference,
    paired_p_value,
    unpaired_difference,
)


def answers(right):
    right = np.asarray(right, float)[:, None]
    return Tally(right, np.ones_like(right))


def mean_iou(hits, totals):
    return 100 * np.mean(hits.sum(axis=0) / totals.sum(axis=0))


@pytest.mark.parametrize("right", [0, 420, 990, 1000])
def test_on_independent_photos_the_interval_is_wilsons(right):
    expected = stats.binomtest(right, 1000).proportion_ci(method="wilson")
    found = estimate(answers(np.arange(1000) < right), np.arange(1000))
    np.testing.assert_allclose(found, [right / 10, 100 * expected.low, 100 * expected.high], atol=0.01)


def test_a_choice_lowers_the_lower_bound_as_bonferroni_does():
    tally, units = answers(np.arange(1000) < 600), np.arange(1000)
    expected = stats.binomtest(600, 1000).proportion_ci(1 - 0.05 / 8, method="wilson")
    assert estimate(tally, units, choices=8).low == pytest.approx(100 * expected.low, abs=0.02)
    assert estimate(tally, units, choices=8).high == estimate(tally, units).high


@pytest.mark.parametrize("specimens", [8, 44])
def test_the_interval_covers_the_truth_when_specimens_differ(specimens):
    rng, units = np.random.default_rng(0), np.arange(100 * specimens) // 100
    trials = (rng.random(len(units)) < rng.beta(1.4, 0.6, specimens)[units] for _ in range(600))  # 70% right
    _, low, high = np.transpose([estimate(answers(trial), units) for trial in trials])
    assert 0.92 < np.mean((low < 70) & (high > 70)) < 0.99


def test_the_interval_covers_balanced_accuracy_with_a_rare_class():
    rng, classes = np.random.default_rng(0), (np.arange(400) >= 380).astype(int)[:, None]
    trials = (rng.random((400, 1)) < np.array([0.98, 0.3])[classes] for _ in range(600))
    _, low, high = np.transpose(
        [estimate(Tally(t, np.ones((400, 1)), classes), np.arange(400)) for t in trials]
    )
    assert np.mean((low < 64) & (high > 64)) > 0.94


@given(st.integers(0, 8), st.integers(1, 8))
def test_on_few_photos_the_test_is_mcnemars_exact(wins, losses):
    first, second = (answers(np.repeat(pattern, [wins, losses, 20])) for pattern in ([1, 0, 1], [0, 1, 1]))
    found = paired_p_value(first, second, np.arange(wins + losses + 20))
    assert found == pytest.approx(stats.binomtest(wins, wins + losses).pvalue)


def test_mean_iou_is_tested_as_a_permutation_test_would():
    rng = np.random.default_rng(0)
    truth = rng.integers(100, 3000, (40, 3)) * [10, 3, 1]
    hits = truth * rng.uniform(0.4, 0.9, (2, 40, 3)) * np.array([1.07, 1])[:, None, None]
    totals = truth * rng.uniform(1, 1.4, (2, 40, 3))
    photos, gaps = np.arange(40), []
    for side in rng.integers(0, 2, (3000, 40)):
        scores = [mean_iou(hits[one, photos], totals[one, photos]) for one in (side, 1 - side)]
        gaps.append(scores[0] - scores[1])
    gap, p_value = paired_difference(Tally(hits[0], totals[0]), Tally(hits[1], totals[1]), photos)
    assert gap.value == pytest.approx(mean_iou(hits[0], totals[0]) - mean_iou(hits[1], totals[1]))
    assert p_value == pytest.approx(np.mean(np.abs(gaps) >= abs(gap.value)), abs=0.015)


@given(st.integers(0, 10_000), st.integers(2, 40), st.floats(0, 0.4))
def test_a_difference_excludes_zero_exactly_when_it_is_called_real(seed, specimens, lead):
    rng, units = np.random.default_rng(seed), np.arange(5 * specimens) // 5
    luck = rng.random(len(units))
    first, second = answers(luck < 0.55 + lead), answers(luck + rng.normal(0, 0.1, len(units)) < 0.55)
    gap, p_value = paired_difference(first, second, units)
    assert gap.low <= gap.value <= gap.high
    assert (gap.low <= 0 <= gap.high) == (p_value >= 0.05)
    assert paired_difference(second, first, units)[0] == pytest.approx([-gap.value, -gap.high, -gap.low])


def test_the_interval_of_a_difference_covers_the_truth():
    rng, units, covered = np.random.default_rng(0), np.arange(240) // 10, []
    for _ in range(300):
        ease, luck = rng.uniform(0.4, 0.8, 24)[units], rng.random(240)
        gap, _ = paired_difference(
            answers(luck < ease + rng.uniform(-0.1, 0.2, 24)[units]), answers(luck < ease), units
        )
        covered.append(gap.low < 5 < gap.high)
    assert 0.92 < np.mean(covered) < 0.99


def test_equal_answers_do_not_prove_equal_methods():
    tally = answers(np.arange(100) < 80)
    gap, p_value = paired_difference(tally, tally, np.arange(100))
    assert (p_value, gap.high) == pytest.approx((1, 100 * 3.8415 / 103.8415), abs=0.02)  # Tango's bound


def test_an_unpaired_difference_is_newcombes():
    first, second = (
        Estimate(100 * k / n, *100 * np.array(stats.binomtest(k, n).proportion_ci(method="wilson")))
        for k, n in [(56, 70), (48, 80)]
    )
    assert unpaired_difference(first, second) == pytest.approx([20, 5.24, 33.39], abs=0.01)
