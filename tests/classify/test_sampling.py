import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from matrec.classify.sampling import enough_folds, even_sample, search_sample


@given(st.lists(st.integers(1, 30), min_size=1, max_size=8), st.integers(1, 200))
def test_an_even_sample_takes_more_from_no_class_while_another_has_some_left(counts, size):
    targets = np.random.default_rng(0).permutation(np.repeat(np.arange(len(counts)), counts))
    sample = even_sample(targets, size, 0)
    taken = np.bincount(targets[sample], minlength=len(counts))
    assert len(set(sample)) == min(size, len(targets))
    assert ((taken == counts) | (taken >= taken.max() - 1)).all()


def test_the_search_sample_keeps_rare_classes():
    targets = np.repeat([0, 1, 2], [40_000, 20_000, 4])
    assert np.bincount(targets[search_sample(targets, 0)]).tolist() == [998, 998, 4]


def test_of_many_classes_those_that_can_be_held_out_are_searched():
    targets = np.concatenate([np.arange(400), np.arange(400, 500).repeat(6)])
    searched = targets[search_sample(targets, 0)]
    assert (len(searched), len(set(searched))) == (384, 64) and searched.min() >= 400


def test_one_fold_is_enough_unless_a_class_is_rare():
    for counts, folds in [((3000, 3000), 1), ((6,) * 500, 1), ((5970, 30), 3)]:
        targets = np.repeat(np.arange(len(counts)), counts)
        assert len(enough_folds(targets, np.arange(len(targets)), 3, 0)) == folds
