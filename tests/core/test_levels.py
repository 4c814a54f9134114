import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from matrec.core.decode import ImageError, ImageWarning, read_image
from matrec.core.errors import MatrecError
from matrec.core.levels import choose_levels, count_values, spread_of
from matrec.data.crop import load_pieces
from matrec.data.settings import CropSettings
from tests.data.pictures import packed, save


def sensor(low, high, seed=0):
    return np.random.default_rng(seed).integers(low, high, (64, 64), np.uint16, endpoint=True)


def levels_of(*photos):
    return choose_levels([spread_of(count_values(photo)) for photo in photos])


@pytest.mark.parametrize("faults", [[65535], [5000, 9000, 30000], [65535] * 60])
def test_hot_pixels_and_a_scale_bar_leave_12_bits_alone(faults):
    photo = sensor(100, 4000)
    photo[0, : len(faults)] = faults
    assert levels_of(photo, sensor(0, 900)) == (0, 4095)


def test_sparse_bright_spots_are_not_clipped():
    photo = np.tile(sensor(90, 110), (4, 4))
    photo[:2] = np.geomspace(110, 3000, 256)
    assert levels_of(photo) == (0, 4095)


@given(st.integers(0, 65000), st.integers(64, 65535))
def test_any_range_keeps_its_contrast_and_is_not_clipped(low, width):
    photo = sensor(low, high := min(low + width, 65535))
    black, white = levels_of(photo)
    assert 256 * (high - low) / (white - black) >= 60
    assert np.mean((photo < black) | (photo > white)) < 0.002


def test_a_set_in_a_narrow_band_keeps_its_order_and_contrast(tmp_path):
    for name, low in [("a/1.tif", 29000), ("b/1.tif", 29500)]:
        save(tmp_path / "photos" / name, sensor(low, low + 500))
    store = packed(tmp_path / "photos", tmp_path / "store")
    cool, warm = store.images
    assert cool.max() <= warm.min() and min(np.ptp(cool), np.ptp(warm)) > 80
    assert f"scaled from {store.levels[0]} (black)" in store.summary
    np.testing.assert_array_equal(
        load_pieces(tmp_path / "photos/b/1.tif", CropSettings(), store.levels), [warm]
    )


@pytest.mark.parametrize(("high", "white", "words"), [(65535, 4095, "clip"), (4000, 65535, "nearly black")])
def test_a_photo_of_another_depth_is_refused(tmp_path, high, white, words):
    with pytest.raises(ImageError, match=f"{words}.*bit_depth"):
        load_pieces(save(tmp_path / "a.png", sensor(0, high)), CropSettings(), (0, white))


def test_mixed_depths_are_refused_until_the_depth_is_stated(tmp_path):
    save(tmp_path / "photos/a/1.png", sensor(0, 65535))
    save(tmp_path / "photos/a/2.png", dark := sensor(0, 4000))
    with pytest.raises(MatrecError, match=r"2\.png: .*nearly black"):
        packed(tmp_path / "photos", tmp_path / "store")
    store = packed(tmp_path / "photos", tmp_path / "store", crop=CropSettings(bit_depth=16))
    np.testing.assert_array_equal(store.images[1][..., 0], dark >> 8)


def test_clipping_is_never_silent(tmp_path):
    photo = sensor(0, 4095)
    photo[0, 0] = 65535
    path = save(tmp_path / "photos/a/1.png", photo)
    with pytest.warns(ImageWarning, match="outside 0 to 4095"):
        np.testing.assert_array_equal(read_image(path)[..., 0], np.minimum(photo >> 4, 255))
    with pytest.warns(ImageWarning, match="outside 0 to 4095"):
        load_pieces(path, CropSettings(), (0, 4095))
    assert "a/1.png: values outside 0 to 4095" in packed(tmp_path / "photos", tmp_path / "store").summary
