import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from matrec.splits.folds import inner_folds


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 9)), min_size=1, max_size=60), st.integers(2, 5))
def test_groups_stay_whole_and_every_class_is_trained(photos, count):
    labels, groups = np.array(photos).T
    several = np.array([len(set(groups[labels == label])) > 1 for label in labels])
    folds = inner_folds(labels, groups, count, seed=0)
    validated = [index for _, validation in folds for index in validation]
    assert len(folds) <= count
    assert len(validated) == len(set(validated))
    for train, validation in folds:
        assert sorted([*train, *validation]) == list(range(len(labels)))
        assert set(labels[train]) == set(labels)
        assert not set(groups[train[several[train]]]) & set(groups[validation[several[validation]]])


def test_folds_are_stratified_and_seeded():
    labels = np.repeat(["a", "b"], [50, 10])
    first, again, other = (inner_folds(labels, None, 5, seed) for seed in (0, 0, 1))
    assert [labels[validation].tolist() for _, validation in first] == [["a"] * 10 + ["b"] * 2] * 5
    assert first[0][1].tolist() == again[0][1].tolist() != other[0][1].tolist()


def test_two_specimens_a_class_give_two_folds():
    labels, groups = np.repeat([0, 1, 2], 8), np.repeat(range(6), 4)
    assert [np.bincount(labels[fold]).tolist() for _, fold in inner_folds(labels, groups, 5, 0)] == [
        [4] * 3
    ] * 2


@pytest.mark.parametrize("size", [2, 3, 4])
def test_a_lone_specimen_of_a_few_images_is_split_by_image(size):
    labels = np.repeat(["a", "b"], size)
    assert [labels[fold].tolist() for _, fold in inner_folds(labels, labels, 5, 0)] == [["a", "b"]] * size


def test_a_class_of_one_image_is_never_validated():
    assert sorted(index for _, fold in inner_folds(list("aaab"), None, 3, 0) for index in fold) == [0, 1, 2]
    assert inner_folds(list("ab"), None, 3, 0) == []
