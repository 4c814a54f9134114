import json
import pkgutil
import sys
from importlib import import_module

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from safetensors.numpy import save_file

import matrec
from matrec.core import storage
from matrec.core.errors import MatrecError
from matrec.core.fingerprint import fingerprint

leaves = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(allow_nan=False),
    st.text(),
    arrays.arrays(st.sampled_from(["uint8", "int64", "float32", "bool"]), arrays.array_shapes(min_side=0)),
)
trees = st.recursive(
    leaves,
    lambda tree: st.lists(tree) | st.tuples(tree, tree) | st.dictionaries(st.text() | st.integers(), tree),
)


@given(trees)
def test_a_tree_comes_back_equal(tmp_path_factory, tree):
    file = tmp_path_factory.getbasetemp() / "tree"
    storage.save(tree, file)
    loaded = storage.load(file)
    np.testing.assert_equal(loaded, tree)
    assert type(loaded) is type(tree)


def test_strided_arrays_and_labels_keep_their_values(tmp_path):
    tree = [np.arange(12).reshape(3, 4).T[::2], np.array(["01", "NA", "é"])]
    storage.save(tree, tmp_path / "file")
    np.testing.assert_equal(storage.load(tmp_path / "file"), tree)


@pytest.mark.parametrize("name", ["subprocess:Popen", "matrec.core.files:Path", "ImageError", "Popen"])
def test_a_file_can_name_only_our_own_classes(tmp_path, name):
    root = {"class": name, "fields": {"dict": []}, "fitted": {"dict": []}}
    save_file({}, tmp_path / "file", metadata={"matrec": json.dumps({"version": 1, "root": root})})
    with pytest.raises(MatrecError, match="not one of matrec's classes"):
        storage.load(tmp_path / "file")


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    save_file({}, tmp_path / "file", metadata={"matrec": json.dumps({"version": 99})})
    with pytest.raises(MatrecError, match="Upgrade"):
        storage.load(tmp_path / "file")


def test_a_truncated_file_is_called_damaged(tmp_path):
    storage.save(np.ones(1000), tmp_path / "file")
    (tmp_path / "cut").write_bytes((tmp_path / "file").read_bytes()[:-10])
    with pytest.raises(MatrecError, match="damaged"):
        storage.load(tmp_path / "cut")


def test_fingerprints_tell_near_things_apart():
    things = [1, 1.5, "1", [1], [[1]], [1, 1], {"1": 1}, None, np.ones(4), np.ones((2, 2)), np.ones(4, "f4")]
    assert len({fingerprint(thing) for thing in things}) == len(things)
    assert fingerprint({"a": 1, "b": (2,)}) == fingerprint({"b": [2], "a": 1})


def test_any_changed_byte_is_noticed(tmp_path):
    storage.save({"weights": np.arange(8.0), "temperature": 1.25}, file := tmp_path / "file")
    content = file.read_bytes()
    for damaged in content[:-8] + bytes(8), content.replace(b"1.25", b"1.35"):
        file.write_bytes(damaged)
        with pytest.raises(MatrecError, match="damaged"):
            storage.load(file)


def test_a_missing_package_is_not_called_damage(tmp_path, monkeypatch):
    storage.save(import_module("torch").ones(3), tmp_path / "file")
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(MatrecError, match=r"needs a package .*torch"):
        storage.load(tmp_path / "file")


def test_every_class_that_can_be_saved_is_found_by_its_name_alone():
    modules = [each.name for each in pkgutil.walk_packages(matrec.__path__, "matrec.")]
    for module in (import_module(name) for name in modules if not name.endswith("__main__")):
        for name, cls in vars(module).items():
            if isinstance(cls, type) and issubclass(cls, storage.Storable) and cls is not storage.Storable:
                assert storage._find(cls.__name__) is cls, name
