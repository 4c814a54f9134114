import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from matrec.core.errors import MatrecError
from matrec.splits.protocols import draw_splits
from matrec.splits.settings import SplitSettings
from matrec.splits.splits import Splits
from tests.data.pictures import index_of


def draw(index, seed=0, **settings):
    return draw_splits(index, SplitSettings(**settings), seed)


def four_specimens(name="kth-tips2-b", **options):
    groups = [f"{label}/{specimen}" for label in "xy" for specimen in "abcd" for _ in range(3)]
    return index_of([group[0] for group in groups], name, groups, **options)


@pytest.mark.parametrize(("name", "size"), [("fmd", 100), ("kth-tips", 81), ("curet", 92)])
def test_halves_are_a_seeded_permutation_of_each_class(name, size):
    index = index_of(np.repeat(["a", "b", "c"], size), name)
    drawn = draw(index, seed=7)
    assert len(drawn.splits) == 5
    assert ("split by image" in drawn.protocol) == (name != "fmd")
    for k, (train, test) in enumerate(drawn.splits):
        rng = np.random.default_rng([7, k])
        halves = [rng.permutation(sorted(index.paths[index.labels == label]))[: size // 2] for label in "abc"]
        assert set(index.paths[train]) == set(np.concatenate(halves))
        assert sorted([*train, *test]) == list(range(3 * size))


@pytest.mark.parametrize(
    ("name", "folds", "expected"), [("fmd", "auto", 10), ("folder", "auto", 5), ("folder", 4, 4)]
)
def test_k_fold_tests_each_photo_once(name, folds, expected):
    index = index_of(np.repeat(["a", "b"], [60, 20]), name)
    splits = draw(index, protocol="k-fold", folds=folds).splits
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(80))
    assert [(index.labels[test] == "b").sum() for _, test in splits] == [20 // expected] * expected


@pytest.mark.parametrize(
    ("count", "expected"), [(1, "a b c d"), (2, "ab cd ac bd ad bc"), (3, "abc abd acd bcd")]
)
def test_specimen_splits_come_in_a_balanced_order(count, expected):
    index = four_specimens()
    splits = draw(index, train_specimens=count).splits
    assert [
        "".join(sorted({group[-1] for group in index.groups[train]})) for train, _ in splits
    ] == expected.split()
    assert all(len(train) + len(test) == len(index) for train, test in splits)


def test_the_count_keeps_the_first_splits():
    assert len(draw(four_specimens("virtual")).splits) == 1
    drawn = draw(four_specimens(), count=2)
    assert len(drawn.splits) == 2
    assert "2 of 6 splits" in drawn.protocol


def test_a_copy_of_a_test_photo_leaves_the_training_specimens():
    train, test = draw(four_specimens(copies=[11, *range(1, 24)])).splits[0]
    assert (0 in train, 11 in test, len(train)) == (False, True, 11)


@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 40), st.integers(0, 5)), min_size=4, max_size=40),
    st.sampled_from(["k-fold", "halves"]),
)
def test_copies_and_specimens_never_straddle_a_split(photos, protocol):
    photos += [(label, 100 + 2 * label + extra, 10 + extra) for label in range(3) for extra in range(2)]
    labels, copies, groups = zip(*((f"{k}", 1000 * k + c, f"{k}/{g}") for k, c, g in photos), strict=True)
    index = index_of(labels, groups=groups, copies=copies)
    for train, test in draw(index, protocol=protocol).splits:
        assert set(index.labels[train]) == set(labels)
        assert len(test) == len(index) - len(train) > 0
        for keys in (np.array(copies), index.groups):
            assert not set(keys[train]) & set(keys[test])


@pytest.mark.parametrize("pattern", ["^[^_]+", r"part(\d+)", r"(.*)_\w+\.jpg"])
def test_a_pattern_names_specimens_across_classes(pattern):
    names = ["ok/part1_a", "ok/part1_b", "ok/part2_a", "worn/part2_b", "worn/part3_a"]
    index = index_of([name.split("/")[0] for name in names], paths=[f"{name}.jpg" for name in names])
    assert draw(index, specimen=pattern).groups.tolist() == [0, 0, 1, 1, 2]


def test_a_class_with_one_specimen_is_split_by_image_and_says_so():
    index = index_of(list("aaaabbbb"), groups=list("ppppqqrr"), copies=[0, 0, 2, 3, 4, 5, 6, 7])
    drawn = draw(index)
    assert drawn.groups.tolist() == [0, 0, 1, 2, 3, 3, 4, 4]
    assert "only one specimen (a)" in drawn.protocol


@pytest.mark.parametrize(
    ("last", "train", "test"), [("test", [0, 1, 3, 4], [2, 5]), ("val", [0, 3], [1, 2, 4, 5])]
)
def test_a_given_split_is_kept_and_its_leaks_are_reported(last, train, test):
    index = index_of(list("aaabbb"), roles=["train", "val", last] * 2, copies=[0, 1, 0, 3, 4, 5])
    drawn = draw(index)
    assert [[side.tolist() for side in split] for split in drawn.splits] == [[train, test]]
    assert f"1 of {len(test)} test photos" in drawn.cautions[0]
    assert "fold" in draw(index, protocol="k-fold").protocol


@pytest.mark.parametrize(
    ("index", "settings", "words"),
    [
        (index_of(list("aaa")), {}, "only one class, 'a'"),
        (index_of(list("aabcc"), copies=[0, 1, 2, 3, 3]), {}, r"(?s)too small.*b: 1 photo.*c: 2 copies"),
        (index_of(list("aab"), roles=["train", "test", "test"]), {}, r"(?s)without a training photo.*  b"),
        (index_of(list("aabb"), "dtd"), {}, "lacks its official splits"),
        (index_of(list("aabb")), {"specimen": "part"}, "matches no file name"),
        (four_specimens(), {"train_specimens": 4}, "no specimen of these classes"),
    ],
)
def test_what_cannot_be_split_is_named(index, settings, words):
    with pytest.raises(MatrecError, match=words):
        draw(index, **settings)


def test_splits_survive_a_file(tmp_path):
    drawn = draw(four_specimens())
    drawn.save(tmp_path / "splits.json")
    loaded = Splits.load(tmp_path / "splits.json")
    np.testing.assert_array_equal(loaded.splits, drawn.splits)
    assert (loaded.protocol, loaded.groups.tolist()) == (drawn.protocol, drawn.groups.tolist())


@pytest.mark.parametrize(
    ("index", "settings", "unused"),
    [
        (index_of(list("ab" * 6)), {"train_specimens": 1}, "train_specimens=1"),
        (index_of(list("ab" * 6)), {"protocol": "halves", "folds": 3}, "folds=3"),
        (index_of(list("ab" * 6)), {"folds": 9}, "folds=9"),
        (index_of(list("aabb"), roles=["train", "test"] * 2), {"folds": 2}, "folds=2"),
        (index_of(list("aabb"), roles=["train", "test"] * 2), {"count": 3}, "count=3"),
        (four_specimens(), {"folds": 3}, "folds=3"),
        (four_specimens(), {"specimen": r"\d+"}, "specimen="),
        (four_specimens(), {"train_specimens": 1, "count": 4}, None),
        (index_of(list("ab" * 6)), {"folds": 3, "count": 2}, None),
    ],
)
def test_a_setting_without_effect_is_named(index, settings, unused):
    cautions = draw(index, **settings).cautions
    assert [text.startswith(f"splits.{unused}") for text in cautions] == [True] * bool(unused)
