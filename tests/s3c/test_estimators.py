import pickle
import subprocess
import sys
import tracemalloc
from functools import partial

import cv2
import numpy as np
import pytest
import torch
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.neighbors import NearestCentroid

from benchmarks.baselines import s3c as baseline
from matrec.core import storage
from matrec.core.errors import MatrecError
from matrec.core.runtime import use_runtime
from matrec.core.settings import values_of
from matrec.patches.dense import extract_patches, patch_grid
from matrec.s3c import coding, infer
from matrec.s3c.estimator import S3C
from matrec.s3c.multiscale import JointS3C, PyramidS3C, StackedS3C
from tests.s3c.support import LABELS, SMALL, TEST, TRAIN


def posterior(estimator, image, stride):
    rows, columns = patch_grid(image.shape, estimator.patch, stride, 1)
    patches = extract_patches(image, rows[:, None], columns, estimator.patch)
    h, s = infer(estimator.whitening_(patches), estimator.model_)
    return (part.reshape(len(rows), len(columns), -1).numpy() for part in (h, s))


def test_exact_features_are_the_baselines(fitted, without_bf16):
    whitening, image = fitted.whitening_, TEST[0][:63, :63]
    zca = torch.tensor(whitening.mean), torch.tensor(whitening.projection(108)[0] @ whitening.axes.T)
    wanted = baseline.encode(image, 6, 3, zca, partial(baseline.infer, **values_of(fitted.model_)), chunk=100)
    np.testing.assert_allclose(
        fitted.set_params(inference="exact", stride=3).transform([image])[0], wanted, atol=1e-4
    )


def test_fast_features_are_near_exact_ones_and_tell_textures_apart(fitted):
    fast = fitted.transform(TEST)
    assert (fast.shape, fast.dtype) == ((12, 40), np.float32)
    assert NearestCentroid().fit(fitted.transform(TRAIN), LABELS).score(fast, LABELS) == 1
    exact = fitted.set_params(inference="exact").transform(TEST)
    assert 0 < np.linalg.norm(fast - exact) < 0.15 * np.linalg.norm(exact)


def test_without_a_close_enough_encoder_fast_is_exact():
    estimator = S3C(patch=4, **SMALL | {"encoder_error": 0, "samples": 200}).fit(TRAIN)
    assert estimator.gains_ is None
    fast = estimator.transform(TEST[:2])
    np.testing.assert_array_equal(fast, estimator.set_params(inference="exact").transform(TEST[:2]))


def test_cells_and_signs(fitted, without_bf16):
    h, s = posterior(fitted, TEST[0], stride=2)
    halves = np.concatenate([h * (s > 0), h * (s < 0)], axis=2)
    cells = [cell.mean((0, 1)) for band in np.split(halves, 2) for cell in np.split(band, 2, axis=1)]
    found = fitted.set_params(inference="exact", stride=2, grid=2, signs=True).transform(TEST[:1])
    np.testing.assert_allclose(found[0], np.ravel(cells), atol=1e-4)


def test_contrast_bands_pool_faint_and_strong_patches_apart(fitted):
    faint, strong = TEST[0][:60, :60] // 16, np.where(TEST[5][:60, :60] > 110, 255, 0).astype(np.uint8)
    apart = fitted.set_params(stride=6).transform([faint, strong])
    bands = fitted.set_params(contrast_bands=3).transform([np.hstack([faint, strong])]).reshape(3, 40)
    own, lean = 0.5, coding.BAND_PRIOR
    np.testing.assert_allclose(bands[[0, 2]], (own * apart + lean * apart.mean(0)) / (own + lean), atol=2e-3)
    np.testing.assert_allclose(bands[1], apart.mean(0), atol=2e-3)


def test_scales_halve_the_image_while_it_is_large_enough(fitted):
    half = cv2.pyrDown(TEST[0])
    wanted = fitted.transform([TEST[0], half, cv2.pyrDown(half), cv2.pyrDown(half)])
    np.testing.assert_array_equal(fitted.set_params(scales=4).transform(TEST[:1])[0], wanted.ravel())


def test_features_depend_on_neither_block_mates_nor_workers(fitted):
    images = [*TEST, TEST[0][:6, :9], np.zeros((20, 20, 3), np.uint8)]
    with use_runtime(workers=3):
        together = fitted.set_params(signs=True, contrast_bands=2).transform(images)
    np.testing.assert_array_equal(together, np.vstack([fitted.transform([image]) for image in images]))
    assert together.min() >= 0


def test_fit_is_sample_then_learn_and_survives_saving(fitted, tmp_path):
    storage.save(clone(fitted).sample(TRAIN), tmp_path / "sample")
    storage.save(clone(fitted).learn(storage.load(tmp_path / "sample")), tmp_path / "staged")
    features = fitted.transform(TEST)
    storage.save(fitted, tmp_path / "whole")
    assert (tmp_path / "staged").read_bytes() == (tmp_path / "whole").read_bytes()
    for restored in storage.load(tmp_path / "whole"), pickle.loads(pickle.dumps(fitted)):
        np.testing.assert_array_equal(restored.transform(TEST), features)


def test_the_sample_grows_with_the_data():
    sizes = [len(S3C(patch=2, samples=9000).sample(TRAIN * copies).patches) for copies in (1, 2)]
    assert sizes == [12 * 400, 9000]


def test_memory_does_not_grow_with_the_image(fitted):
    fitted.set_params(stride=2).transform(TEST[:1])
    large = np.tile(TEST[0], (10, 10, 1))  # its patches would take 11 MB
    tracemalloc.start()
    with use_runtime(workers=2):
        fitted.transform([large])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_500_000


@pytest.mark.parametrize("image", [np.zeros((9, 9, 3), np.uint8), TEST[0][:4, :4]])
def test_images_with_nothing_to_learn_give_finite_features(image):
    assert np.isfinite(S3C(patch=4, **SMALL | {"samples": 300}).fit([image]).transform(TEST[:1])).all()


def test_bad_input_is_refused(fitted):
    with pytest.raises(MatrecError, match="another size"):
        fitted.set_params(patch=8).transform(TEST)
    with pytest.raises(MatrecError, match="does not fit"):
        S3C(patch=65).fit(TRAIN)
    with pytest.raises(MatrecError, match="stride=0"):
        S3C(stride=0).fit(TRAIN)
    with pytest.raises(MatrecError, match="different sizes"):
        StackedS3C(patches=(6, 6)).fit(TRAIN)
    for estimator in S3C(), JointS3C():
        with pytest.raises(NotFittedError):
            estimator.filter_picture()


def test_the_picture_shows_each_filter(fitted):
    picture = fitted.filter_picture()
    zoom = picture.shape[1] // (7 * 7 + 1)
    second = picture[::zoom, ::zoom][1:7, 8:14]
    assert np.corrcoef(second.ravel(), fitted.model_.W[:, 1])[0, 1] > 0.999


def test_joint_features_are_the_grey_pyramids_then_the_colour_ones(fitted):
    joint = JointS3C(patch=6, levels=2, **SMALL).fit(TRAIN)
    features = joint.transform(TEST)
    np.testing.assert_array_equal(features[:, 40:], fitted.transform(TEST))
    grey = [cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in TEST]
    np.testing.assert_array_equal(features[:, :40], joint.transform(grey)[:, :40])
    assert joint.parts_[0].model_.W.shape == (6 * 6 * 2, 40)
    assert np.ptp(joint.filter_picture(), axis=2).max() == 0
    assert [type(part) for part in JointS3C(color=False).parts()] == [PyramidS3C]


@pytest.mark.parametrize(
    ("normalisation", "wanted"),
    [
        ("overall", np.array([3, 4, 12, 0]) / 13),
        ("individual", [0.6, 0.8, 1, 0]),
        ("double", np.array([0.6, 0.8, 1, 0]) / 2**0.5),
    ],
)
def test_stacking(normalisation, wanted):
    stacked = StackedS3C(normalisation=normalisation, units=7, seed=5)
    assert [part.get_params() for part in stacked.parts()] == [
        S3C(patch=patch, units=7, seed=5).get_params() for patch in (6, 12, 24)
    ]
    np.testing.assert_allclose(stacked.join([np.array([[3.0, 4]]), np.array([[12.0, 0]])]), [wanted])


@pytest.mark.parametrize(("stride", "margin"), [(2, 2), (8, 0)])
def test_dense_codes_are_those_of_the_patch_on_each_cell(fitted, without_bf16, stride, margin):
    image = TEST[0][:32, :48]
    [found] = fitted.set_params(inference="exact").dense(image, stride)
    wanted, _ = posterior(fitted, np.pad(image, [(margin, margin)] * 2 + [(0, 0)], "reflect"), stride)
    assert found.shape == (32 // stride, 48 // stride, 40)
    np.testing.assert_allclose(found, wanted, atol=1e-4)
    [fast] = fitted.set_params(inference="fast", stride=stride).dense(image, stride)
    assert fast.shape == found.shape
    assert np.corrcoef(fast.ravel(), found.ravel())[0, 1] > 0.9
    assert fitted.dense(image[:9, :17], 8)[0].shape == (2, 3, 40)


def test_integer_products_give_the_features_of_float_ones(fitted, without_bf16):
    rounded = fitted.set_params(signs=True, contrast_bands=3, grid=2).transform(TEST)
    wanted = fitted.set_params(int8=False).transform(TEST)
    assert 0 < np.linalg.norm(rounded - wanted) < 0.02 * np.linalg.norm(wanted)


def test_sampling_needs_neither_torch_nor_numba():
    program = (
        "import sys, numpy; from matrec.s3c.sampling import draw_sample;"
        "settings = dict(patch=2, seed=0, samples=9, samples_per_image=9, whitening_epsilon=0.1);"
        "draw_sample(numpy.zeros((1, 8, 8, 3), 'uint8'), settings);"
        "print({'torch', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
