import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from matrec.core.decode import read_image
from matrec.core.errors import MatrecError
from matrec.core.settings import validate
from matrec.data.crop import cut_photo, load_pieces
from matrec.data.settings import CropSettings
from matrec.splits.settings import SplitSettings
from tests.data.pictures import picture, save


@pytest.mark.parametrize("max_side", [0, 56, 512])
def test_a_small_photo_is_left_alone(max_side):
    np.testing.assert_array_equal(load_pieces(picture(0), CropSettings(max_side=max_side)), [picture(0)])


def test_shrinking_averages_blocks():
    image = picture(0, 96, 128)
    (piece,) = load_pieces(image, CropSettings(max_side=16))
    np.testing.assert_allclose(piece, image.reshape(12, 8, 16, 8, 3).mean(axis=(1, 3)), atol=1.2)


def test_region_is_left_top_right_bottom():
    pieces = load_pieces(picture(0), CropSettings(region=(0.25, 0.5, 0.75, 1)))
    np.testing.assert_array_equal(pieces, [picture(0)[20:, 14:42]])


def test_tiles_are_the_middles_of_a_grid_at_native_resolution():
    image = picture(0)
    expected = [image[y : y + 10, x : x + 10] for y in (5, 25) for x in (9, 37)]
    np.testing.assert_array_equal(load_pieces(image, CropSettings(tiles=2, max_side=10)), expected)


@given(st.integers(1, 90), st.integers(1, 90), st.integers(0, 4), st.integers(0, 30), st.floats(0, 0.99))
def test_every_photo_gives_the_same_count_of_pieces(height, width, tiles, max_side, start):
    crop = CropSettings(tiles=tiles, max_side=max_side, region=(start, start, 1, 1))
    pieces = load_pieces(np.zeros((height, width, 3), np.uint8), crop)
    assert len(pieces) == max(1, tiles**2)
    assert len({piece.shape for piece in pieces}) == 1
    assert all(1 <= side <= (max_side or 90) for side in pieces[0].shape[:2])
    assert all(piece.flags.c_contiguous for piece in pieces)


@pytest.mark.parametrize(
    "crop", [CropSettings(max_side=50, reduce_jpeg=False), CropSettings(max_side=50, tiles=2)]
)
def test_a_path_and_its_array_give_the_same_pieces(tmp_path, crop):
    path = save(tmp_path / "a.jpg", cv2.resize(picture(0), (800, 600)))
    np.testing.assert_array_equal(load_pieces(path, crop), load_pieces(read_image(path), crop))


def test_bit_depth_scales_a_dark_photo(tmp_path):
    path = save(tmp_path / "a.png", picture(0).astype(np.uint16))
    np.testing.assert_array_equal(load_pieces(path, CropSettings(bit_depth=12)), [picture(0) // 16])


@pytest.mark.parametrize(
    ("settings", "word"),
    [
        (CropSettings(region=(0.5, 0, 0.5, 1)), "region"),
        (CropSettings(bit_depth=32), "bit_depth"),
        (SplitSettings(folds=1), "folds"),
        (SplitSettings(specimen="*_"), "regular expression"),
    ],
)
def test_bad_settings_are_named(settings, word):
    with pytest.raises(MatrecError, match=word):
        validate(settings)


@pytest.mark.parametrize("region", [(0, 0, 1, 1), (0.1, 0.3, 0.7, 0.9)])
@pytest.mark.parametrize("orientation", [1, 6])
def test_a_reduced_jpeg_gives_nearly_the_pieces_of_the_full_one(tmp_path, region, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = save(tmp_path / "a.jpg", cv2.resize(picture(0), (1203, 805)), exif=exif)
    reduced, full = (
        cut_photo(path, CropSettings(max_side=100, region=region, reduce_jpeg=on), None)
        for on in (True, False)
    )
    assert reduced.region.size < full.region.size / 3
    assert (reduced.size, reduced.area, reduced.pieces[0].shape) == (
        full.size,
        full.area,
        full.pieces[0].shape,
    )
    assert np.abs(reduced.pieces[0].astype(int) - full.pieces[0]).mean() < 4


def test_a_wholly_transparent_photo_gets_no_label(tmp_path):
    path = save(tmp_path / "a.png", np.dstack([picture(0), np.zeros((40, 56), np.uint8)]))
    with pytest.raises(MatrecError, match=r"a\.png: it is wholly transparent"):
        load_pieces(path, CropSettings())
