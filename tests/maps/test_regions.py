import cv2
import numpy as np

from matrec.maps.regions import RegionScorer
from tests.maps.scenes import scene


class Roughness:
    """A backbone whose one channel is the change from column to column, which stripes lack."""

    levels, statistics, calls = (3,), ("mean",), 0

    def dense(self, image, levels):
        self.calls += 1
        change = np.abs(np.gradient(image[..., 1].astype(np.float32), axis=1))
        return [cv2.resize(change, None, fx=1 / 16, fy=1 / 16, interpolation=cv2.INTER_AREA)[..., None]]


def test_one_pass_of_a_coarse_backbone_gives_a_fine_border():
    (image, mask), backbone = scene(3, 320), Roughness()
    scores = RegionScorer(None, [backbone], lambda x: np.hstack([x > 11, x <= 11, x * 0]))(image)
    np.testing.assert_allclose(scores[:2].sum(axis=0), 1, atol=1e-5)
    assert backbone.calls == 1
    assert np.mean(scores[:2].argmax(axis=0) == mask) > 0.98
