import numpy as np
import pytest
from skimage.feature import local_binary_pattern

from matrec import LBP, MLBP, S3C
from matrec.core import storage
from matrec.core.errors import MatrecError
from matrec.core.images import to_grey
from matrec.core.runtime import use_runtime
from matrec.maps.dense import in_windows, resizes_input
from matrec.maps.labels import UNLABELLED
from matrec.maps.segmenter import Segmenter
from tests.maps.scenes import scene
from tests.support import texture

IMAGES, MASKS = zip(*map(scene, range(3)), strict=True)


def fit(masks=MASKS, images=IMAGES, extractor=None, steps=40, **settings):
    return Segmenter(extractor=extractor or MLBP(), steps=steps, **settings).fit(images, masks, ["a", "b"])


def accuracy(segmenter, size=128):
    image, mask = scene(9, size)
    return np.mean(segmenter.map(image).labels == mask)


def test_two_strokes_in_each_photo_are_enough():
    strokes = [np.full_like(mask, UNLABELLED) for mask in MASKS]
    for stroke, mask in zip(strokes, MASKS, strict=True):
        stroke[64, 40:88], stroke[4, 10:118] = mask[64, 40:88], mask[4, 10:118]
    assert accuracy(fit(strokes)) > 0.88


def test_s3c_codes_map_without_pretrained_weights():
    assert accuracy(fit(extractor=S3C(units=32, samples=1500, patch=6).fit(IMAGES)), size=150) > 0.93


def test_classes_that_differ_only_in_brightness_stay_apart():
    noise = np.random.default_rng(0).normal(0, 3, (128, 128, 1))
    images = [np.uint8(np.full(3, grey) + noise) for grey in (100, 125)]
    segmenter = fit([np.full((128, 128), label, np.uint8) for label in (0, 1)], images, steps="auto")
    assert [segmenter.map(image[::-1].copy()).means[:2].argmax() for image in images] == [0, 1]


def test_workers_and_saving_change_nothing(tmp_path):
    for workers in (1, 3):
        with use_runtime(workers=workers):
            storage.save(segmenter := fit(steps=8, scale=0.7), tmp_path / str(workers))
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()
    for image in IMAGES[0], IMAGES[0][:1, :5]:
        labels = storage.load(tmp_path / "1").map(image).labels
        assert labels.shape == image.shape[:2]
        np.testing.assert_array_equal(labels, segmenter.map(image).labels)


def test_a_strange_picture_is_less_familiar():
    segmenter, board = fit(steps=1), np.uint8((np.indices((128, 128)) // 16).sum(0) % 2 * 255)
    strange, known = (segmenter.map(image).means[-1] for image in (np.dstack([board] * 3), scene(9)[0]))
    assert known > max(strange, 0)


def test_one_painted_class_is_refused():
    with pytest.raises(MatrecError, match="fewer than two classes"):
        fit([np.where(mask, mask, np.uint8(UNLABELLED)) for mask in MASKS])


def test_an_extractor_that_resizes_keeps_one_scale_in_windows():
    class Fixed:
        def dense(self, image):
            return [image[:: len(image) // 16, :: image.shape[1] // 16]]

    image = texture("blobs", 0, 352)[:96]
    assert resizes_input(Fixed())
    assert not resizes_input(LBP())
    np.testing.assert_array_equal(in_windows(Fixed(), image)[0], image[::16, ::16])


def test_dense_lbp_is_scikit_image_s_in_each_cell():
    image = texture("grain", 0)
    codes = local_binary_pattern(to_grey(image), 8, 1, "uniform").astype(int)
    [cells] = LBP(mapping="riu2").dense(image)
    assert cells.shape == (8, 8, 10)
    np.testing.assert_allclose(cells[2, 5], np.bincount(codes[16:24, 40:48].ravel(), minlength=10) / 64)
