import subprocess
import sys
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from matrec.core import storage
from matrec.core.errors import MatrecError
from matrec.core.runtime import use_runtime
from matrec.deep.int8 import machine
from matrec.deep.int8.features import Int8Features
from matrec.deep.int8.layers import Stem
from matrec.deep.int8.resize import resize
from matrec.deep.int8.rounding import round_matrices
from matrec.deep.int8.unrounding import float_weights
from tests.support import texture


@pytest.fixture
def features(stages):
    pooling = {"sizes": (64,), "levels": (3, 4), "statistics": ("mean", "extremes"), "flip": False}
    return Int8Features(backbone="convnext_tiny", stages=stages, **pooling)


def timm_maps(model, image):
    mean, std = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])
    x = ((torch.tensor(image) / 255 - mean) / std).permute(2, 0, 1)[None]
    return [x[0].permute(1, 2, 0).numpy() for x in model.forward_intermediates(x, intermediates_only=True)]


def error(actual, expected):
    assert actual.shape == expected.shape
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize("shape", [(32, 32), (112, 56), (67, 131), (33, 150)])
def test_maps_agree_with_timms_at_any_size(small_convnext, features, shape):
    network, weights = small_convnext
    image = texture("blobs", 0, 150)[: shape[0], : shape[1]]
    original, rounded = (timm_maps(network(w), image) for w in (weights, float_weights(features.stages)))
    for ours, exact, close in zip(features.dense(image), original, rounded, strict=True):
        assert error(ours, exact) < 0.05
        assert error(ours, close) < 0.025


@pytest.mark.parametrize("index", range(1, len(machine.instruction_sets())))
def test_every_instruction_set_gives_the_same_bits(features, monkeypatch, index):
    images = [texture("grain", 0, 90), np.random.default_rng(0).choice(np.uint8([0, 255]), (64, 64, 3))]
    expected, chosen = features.transform(images), machine.instruction_sets()[index]
    monkeypatch.setattr(machine, "instruction_sets", lambda: [chosen])
    features = replace(features)  # without the programs that it noted
    if "fma" in chosen:
        np.testing.assert_array_equal(features.transform(images), expected)
    else:  # portable code rounds a product before it adds
        assert error(features.transform(images), expected) < 0.02


def test_features_depend_on_neither_workers_nor_other_photos(features, stripes):
    with use_runtime(workers=3):
        together = features.transform(stripes[0])
    np.testing.assert_array_equal(together, np.vstack([features.transform([x]) for x in stripes[0]]))


@pytest.mark.parametrize("grey", [0, 128, 255])
def test_a_blank_photo_agrees_with_timm(small_convnext, features, grey):
    network, weights = small_convnext
    image = np.full((64, 64, 3), grey, np.uint8)
    assert error(features.dense(image)[-1], timm_maps(network(weights), image)[-1]) < 0.05


@given(st.integers(0, 99), st.floats(-3, 3))
def test_rounded_weights_cannot_overflow_16_bits(seed, mean):
    weights = np.random.default_rng(seed).normal(mean, 1, (1, 8, 32))
    rounded = round_matrices(weights, np.zeros((1, 8)))
    for quad in ([0, 1, 4, 5], [2, 3, 6, 7]):
        codes = rounded.codes.reshape(-1, 8)[:, quad].astype(int)
        assert 255 * max(codes.clip(0).sum(1).max(), (-codes).clip(0).sum(1).max()) < 2**15
    assert (np.abs(rounded.weights() - weights) <= 0.501 * rounded.steps[..., None]).all()


@given(st.integers(1, 90), st.integers(1, 90), st.integers(32, 50))
def test_resize_agrees_with_pillow(height, width, side):
    image = np.random.default_rng(height).integers(50, 206, (height, width, 3), np.uint8)
    expected = np.asarray(PIL.Image.fromarray(image).resize((side, side), PIL.Image.BICUBIC))
    np.testing.assert_allclose(resize(image, side).astype(int), expected, atol=1)


def test_layers_that_do_not_fit_never_reach_a_kernel(features):
    stem, block = features.stages[0]
    for first in ([block], [stem, stem], [Stem(matrices=stem.matrices, affine=np.ones((2, 96))), block]):
        with pytest.raises(MatrecError, match="do not fit together"):
            replace(features, stages=[first, *features.stages[1:]]).encode(texture("grain", 0))
    with pytest.raises(MatrecError, match="do not fit together"):
        replace(features, stages=features.stages[::2] * 2).encode(texture("grain", 0))


def test_a_damaged_cache_of_machine_code_is_replaced(tmp_path, monkeypatch):
    monkeypatch.setenv("MATREC_CACHE", str(tmp_path))
    codes = iter([b"first", b"second"])
    monkeypatch.setattr(machine, "_compile", lambda features: next(codes))
    assert machine._machine_code(frozenset()) == machine._machine_code(frozenset()) == b"first"
    [file] = (tmp_path / "kernels").iterdir()
    file.write_bytes(file.read_bytes()[:-1])
    assert machine._machine_code(frozenset()) == b"second"


def test_saved_features_run_without_the_heavy_libraries(features, tmp_path):
    storage.save(features, tmp_path / "model")
    code = (
        "import sys, pathlib, numpy; from matrec.core.storage import load;"
        "row = load(pathlib.Path(sys.argv[1])).transform([numpy.eye(40, dtype='uint8') * 255]);"
        "assert not {'torch', 'timm', 'sklearn', 'scipy', 'numba'} & set(sys.modules);"
        "sys.stdout.buffer.write(row.tobytes())"
    )
    done = subprocess.run([sys.executable, "-c", code, tmp_path / "model"], capture_output=True, check=True)
    assert done.stdout == features.transform([np.eye(40, dtype=np.uint8) * 255]).tobytes()
