import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from matrec.data.crop import load_pieces
from matrec.data.settings import CropSettings
from matrec.deep.loading import _window
from matrec.model.exporting.export import open_session
from matrec.model.exporting.graph import FLOAT, Graph
from matrec.model.exporting.pixels import pieces, square

CROPS = [
    (CropSettings(), 1.0),
    (CropSettings(max_side=100), 0.875),
    (CropSettings(max_side=0, region=(0.1, 0.25, 0.75, 0.9)), 1.0),
    (CropSettings(tiles=2, max_side=40, region=(0.0, 0.5, 1.0, 1.0)), 0.875),
    (CropSettings(tiles=3, max_side=0), 1.0),
]


@pytest.mark.parametrize(("crop", "share"), CROPS)
def test_the_graph_cuts_and_resizes_as_opencv_and_pillow_do(crop, share):
    g = Graph()
    image = g.input("image", onnx.TensorProto.UINT8, ["n", "h", "w", 3])
    g.output("squares", square(g, pieces(g, image, crop), 32, share).to(FLOAT), ["m", 32, 32, 3])
    session = open_session(g.model().SerializeToString())

    @given(st.integers(1, 290), st.integers(1, 290))
    def check(height, width):
        images = np.random.default_rng(0).integers(60, 196, (2, height, width, 3), np.uint8)
        expected = [
            [
                Image.fromarray(_window(piece, share, 0.5, 0.5)).resize((32, 32), Image.BICUBIC)
                for piece in each
            ]
            for each in (load_pieces(image, crop) for image in images)
        ]
        [found] = session.run(None, {"image": images})
        np.testing.assert_allclose(found, np.array(expected).swapaxes(0, 1).reshape(found.shape), atol=2)

    check()


@pytest.mark.parametrize("size", [(96, 128), (192, 256), (202, 400), (99, 200), (50, 70)])
def test_shrinking_gives_the_very_pixels(size):
    g, crop = Graph(), CropSettings(max_side=32)
    g.output("out", pieces(g, g.input("image", onnx.TensorProto.UINT8, None), crop).to(FLOAT), None)
    image = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
    [[found]] = open_session(g.model().SerializeToString()).run(None, {"image": image[None]})
    assert np.mean(found == load_pieces(image, crop)[0]) > 0.995
