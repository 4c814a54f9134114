import tracemalloc

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import confusion_matrix

from matrec.core.runtime import use_runtime
from matrec.maps import labels as label_images
from matrec.maps import tiling
from matrec.maps.labels import UNLABELLED, confusion, enlarge
from matrec.maps.tiling import blended, draw_map


def nearby_means(tile):
    assert tile.shape[0] % 32 == tile.shape[1] % 32 == 0
    return cv2.blur(tile.astype(np.float32), (9, 9), borderType=cv2.BORDER_REFLECT).transpose(2, 0, 1).copy()


def joined(score, classes, image):
    scores = np.full((classes + 1, *image.shape[:2]), np.nan, np.float32)
    for (rows, columns), block in blended(score, classes, image):
        assert np.isnan(scores[:, rows, columns]).all()
        scores[:, rows, columns] = block
    return scores


@given(st.integers(1, 900), st.integers(1, 900))
def test_tiles_give_what_one_pass_would(height, width):
    image = np.random.default_rng(height).integers(0, 256, (height, width, 3), np.uint8)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tiling, "TILE", 384)
        scores = joined(nearby_means, 2, image)
    whole = nearby_means(tiling.padded(image))[:, :height, :width]
    np.testing.assert_allclose(scores, whole, atol=1e-3)


def test_tiles_that_disagree_leave_no_seam():
    image = np.dstack([np.add.outer(np.arange(1100), np.arange(2000)) // 13] * 3).astype(np.uint8)
    [scores] = joined(lambda tile: np.full((1, *tile.shape[:2]), tile.mean(), np.float32), 0, image)
    assert np.ptp(scores) > 50
    assert max(np.abs(np.diff(scores, axis=axis)).max() for axis in (0, 1)) < np.ptp(scores) / 60


@pytest.mark.parametrize("shape", [(600, 9000), (9000, 600)])
def test_memory_holds_the_labels_and_a_few_tiles(shape, monkeypatch):
    monkeypatch.setattr(tiling, "TILE", 384)
    image = np.zeros((*shape, 3), np.uint8)
    tracemalloc.start()
    with use_runtime(workers=1):
        draw_map(nearby_means, 2, image, 1, None)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * image.nbytes  # all the scores would be 4 times the image


def test_a_threshold_marks_unsure_and_unfamiliar_pixels():
    image = np.array([[(9, 1, 5), (4, 6, 5), (1, 9, 0), (1, 9, 5)]], np.uint8)

    def score(tile):
        return (tile.transpose(2, 0, 1) / 10 - np.reshape([0, 0, 0.1], (3, 1, 1))).astype(np.float32)

    assert draw_map(score, 2, image, 1, None).labels.tolist() == [[0, 1, 1, 1]]
    assert draw_map(score, 2, image, 1, 0.7).labels.tolist() == [[0, UNLABELLED, UNLABELLED, 1]]


def test_enlarged_labels_follow_a_curve_whatever_the_bands(monkeypatch):
    def disc(side):
        return 7 * (np.hypot(*(np.indices((side, side)) + 0.5) / side - 0.5) < 0.3).astype(np.uint8)

    large = enlarge(disc(40), (400, 400))
    assert np.mean(large != disc(400)) < 0.8 * np.mean(disc(40).repeat(10, 0).repeat(10, 1) != disc(400))
    monkeypatch.setattr(label_images, "BAND_PIXELS", 5000)
    assert np.mean(enlarge(disc(40), (400, 400)) != large) < 1e-4


def test_confusion_is_scikit_learn_s_on_the_labelled_pixels():
    truth, predicted = np.random.default_rng(0).choice(np.uint8([0, 1, 2, UNLABELLED]), (2, 50, 70))
    expected = confusion_matrix(truth.ravel(), predicted.ravel())[:3]
    np.testing.assert_array_equal(confusion(truth, predicted, 3), expected)
