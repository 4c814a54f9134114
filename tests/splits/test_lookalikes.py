import numpy as np
import pytest

from matrec.core.runtime import use_runtime
from matrec.splits.lookalikes import add_lookalikes
from tests.splits.features import same_partition, shots


def search(features, classes, known=None, free=None):
    count = len(classes)
    known, free = np.arange(count) if known is None else known, np.ones(count, bool) if free is None else free
    return add_lookalikes(known, features, classes, free)


@pytest.mark.parametrize("apart", [0, 1, 30])
@pytest.mark.parametrize(
    "sizes",
    [
        [[6] * 12] * 3,
        [[10] * 3] * 5,
        [[2] * 20] * 2,
        [[3, 3]] * 3,
        [[5] * 90, [4, 3, 2]],
        [[1] * 30 + [4] * 3] * 2,
    ],
    ids=["many", "few", "pairs", "tiny", "unequal", "seldom"],
)
def test_specimens_are_found_however_distinct_the_classes(sizes, apart):
    features, classes, specimens = shots(sizes, apart=apart)
    found = search(features, classes)
    assert same_partition(found.groups, specimens)
    assert not found.cut.any()


@pytest.mark.parametrize("apart", [0, 1, 30])
@pytest.mark.parametrize("photos", [2, 3, 10, 300])
def test_independent_photos_stay_apart(photos, apart):
    features, classes, _ = shots([[1] * photos] * 2, apart=apart)
    found = search(features, classes)
    assert len(set(found.groups)) == len(classes)
    assert not found.cut.any()


def test_lighting_that_outweighs_the_specimen_is_seen_through():
    features, classes, specimens = shots([[6] * 15] * 2)
    lights = 3 * np.random.default_rng(1).normal(size=(6, features.shape[1]))
    assert same_partition(search(features + lights[np.arange(180) % 6], classes).groups, specimens)


@pytest.mark.parametrize("specimens", [2, 4])
def test_many_tiles_of_one_scan_are_one_specimen(specimens):
    features, classes, truth = shots([[40] * specimens] * 2, noise=0.5)
    assert same_partition(search(features, classes).groups, truth)


def test_a_product_that_comes_in_both_classes_is_no_specimen():
    features, _, _ = shots([[80] * 3], noise=0.5)
    assert len(set(search(features, np.arange(240) % 2).groups)) == 240


def test_a_wrongly_labelled_shot_stays_with_its_specimen():
    features, classes, specimens = shots([[5] * 12] * 3)
    classes[::7] = (classes[::7] + 1) % 3
    assert same_partition(search(features, classes).groups, specimens)


def test_photos_without_classes_are_grouped():
    features, classes, specimens = shots([[3] * 8])
    assert same_partition(search(features, classes).groups, specimens)


def test_a_chain_through_a_class_is_cut_into_runs_and_reported():
    features, classes, specimens = shots([[1] * 68, [5] * 12, [5] * 12])
    features[:60] = sum(features[step : step + 60] for step in range(8)) / 8**0.5  # the frames of a video
    features, classes, specimens = (
        np.delete(array, range(60, 68), 0) for array in (features, classes, specimens)
    )
    groups, cut = search(features, classes)
    assert cut.tolist() == (classes == 0).tolist()
    assert same_partition(groups[60:], specimens[60:])
    assert np.count_nonzero(np.diff(groups[:60])) + 1 == len(set(groups[:60])) in range(2, 9)


def test_a_crowd_of_copies_hides_no_lookalike():
    features, classes, specimens = shots([[2] * 10] * 2)
    rows = np.r_[np.zeros(100, int), np.ones(100, int), 2:40]
    assert same_partition(search(features[rows], classes[rows], known=rows).groups, specimens[rows])


def test_named_photos_are_not_joined():
    features, classes, specimens = shots([[4] * 6] * 2)
    free = specimens > 1
    groups = search(features, classes, free=free).groups
    assert same_partition(groups, np.where(free, specimens, -1 - np.arange(48)))


def test_constant_features_do_not_fail():
    classes = np.repeat([0, 1], 6)
    groups = search(np.ones((12, 8), np.float32), classes).groups
    assert all(len(set(groups[classes == k])) > 1 for k in (0, 1))


def test_workers_change_nothing():
    features, classes, _ = shots([[5] * 60] * 2, noise=0.8)
    found = []
    for workers in (1, 3):
        with use_runtime(workers=workers):
            found.append(search(features, classes).groups.tolist())
    assert found[0] == found[1]
    assert 120 <= len(set(found[0])) < 600
