import pickle
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from matrec.core import decode
from matrec.core.decode import ImageWarning, read_image
from matrec.core.errors import MatrecError
from tests.data.pictures import picture, save

RGB = picture(0)
GREY = RGB[..., 0].copy()


@pytest.mark.parametrize("name", ["a.png", "a.bmp", "a.tif", "a.webp", "a.ppm", "A.PNG", "é 木 $'.png"])
def test_lossless_formats_give_the_same_pixels(tmp_path, name):
    image = read_image(save(tmp_path / name, RGB, lossless=True))
    assert image.dtype == np.uint8
    np.testing.assert_array_equal(image, RGB)


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [(mode, suffix) for mode in ("L", "P", "RGBA", "1") for suffix in (".png", ".tif", ".bmp")]
    + [("LA", ".png"), ("LA", ".tif"), ("RGBA", ".webp"), ("P", ".gif"), ("CMYK", ".tif")],
)
def test_grey_palette_and_opaque_alpha_agree_with_pillow(tmp_path, mode, suffix):
    image = Image.fromarray(RGB).convert(mode)
    path = save(tmp_path / f"a{suffix}", image, lossless=True)
    np.testing.assert_array_equal(read_image(path), image.convert("RGB"))


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("factor", [1, 4, 16, 64, 256, 257])
@pytest.mark.parametrize("image", [RGB, GREY], ids=["rgb", "grey"])
def test_deep_files_keep_their_contrast(tmp_path, suffix, factor, image):
    path = save(tmp_path / f"a{suffix}", image.astype(np.uint16) * factor)
    np.testing.assert_array_equal(read_image(path), Image.fromarray(image).convert("RGB"))


def test_a_dark_picture_widened_to_16_bits_stays_dark(tmp_path):
    path = save(tmp_path / "a.png", (RGB // 20).astype(np.uint16) * 257)
    np.testing.assert_array_equal(read_image(path), RGB // 20)


def test_white_sets_the_scale_and_clips(tmp_path):
    path = save(tmp_path / "a.png", np.array([[0, 2048, 4095, 9000]], np.uint16))
    with pytest.warns(ImageWarning, match="clipped"):
        assert read_image(path, white=4095)[0, :, 0].tolist() == [0, 128, 255, 255]


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp", ".jpg"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, -1)])
def test_exif_rotation_is_applied(tmp_path, suffix, orientation, turns):
    exif = Image.Exif()
    exif[0x0112] = orientation
    options = {"lossless": True, "quality": 100, "subsampling": 0} if suffix != ".tif" else {}
    path = save(tmp_path / f"a{suffix}", np.rot90(RGB, turns), exif=exif, **options)
    np.testing.assert_allclose(read_image(path).astype(int), RGB, atol=4 if suffix == ".jpg" else 0)


@pytest.mark.parametrize(("mode", "progressive"), [("CMYK", False), ("RGB", True), ("L", False)])
def test_jpeg_variants_agree_with_pillow(tmp_path, mode, progressive):
    path = save(tmp_path / "a.jpg", Image.fromarray(RGB).convert(mode), progressive=progressive)
    with Image.open(path) as expected:
        np.testing.assert_allclose(read_image(path).astype(int), expected.convert("RGB"), atol=2)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".bmp", ".tif", ".webp"])
@pytest.mark.parametrize("kept", [0, 0.01, 0.6, 0.95])
def test_a_truncated_file_is_refused_by_name(tmp_path, suffix, kept):
    path = save(tmp_path / f"cut{suffix}", RGB)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(MatrecError, match=rf"cut\{suffix}.*replace or remove"):
        read_image(path)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [11_000, 30_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side):
    content = save(tmp_path / "a.png", RGB).read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    (tmp_path / "a.png").write_bytes(
        content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]
    )
    with pytest.raises(MatrecError, match="limit of 120 megapixels"):
        read_image(tmp_path / "a.png")


def test_a_huge_file_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(decode, "MAX_FILE_BYTES", 100)
    with pytest.raises(MatrecError, match="over the limit"):
        read_image(save(tmp_path / "a.png", RGB))


def test_other_refusals_name_their_cause(tmp_path):
    save(tmp_path / "float.tif", GREY.astype(np.float32))
    (tmp_path / "phone.HEIC").write_bytes(b"\0\0\0\x18ftypheic")
    for name, cause in [
        ("float.tif", "8 or 16"),
        ("phone.HEIC", "header is damaged"),
        ("none.png", "no such file"),
    ]:
        with pytest.raises(MatrecError, match=cause) as raised:
            read_image(tmp_path / name)
        assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)
