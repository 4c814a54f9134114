"""Every form of every format, written by another library than the one that reads it where there is one."""

import io
import struct
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from matrec.core.decode import ImageError, ImageWarning, read_image, read_picture
from matrec.core.images import as_images
from tests.data.pictures import picture, save

RGB = picture(0)
# What a file with each EXIF orientation stores of an upright picture.
STORED = {
    1: lambda upright: upright,
    2: np.fliplr,
    3: lambda upright: np.rot90(upright, 2),
    4: np.flipud,
    5: lambda upright: upright.swapaxes(0, 1),
    6: np.rot90,
    7: lambda upright: np.rot90(upright, 2).swapaxes(0, 1),
    8: lambda upright: np.rot90(upright, -1),
}


def exif_of(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


@st.composite
def pictures(draw):
    shape = draw(st.integers(1, 40)), draw(st.integers(1, 40)), draw(st.sampled_from([1, 3]))
    low = draw(st.integers(0, 255))
    random = np.random.default_rng(draw(st.integers(0, 2**16)))
    return random.integers(low, draw(st.integers(low, 255)), shape, np.uint8, endpoint=True)


def as_rgb(image):
    return np.broadcast_to(image, (*image.shape[:2], 3))


@settings(max_examples=200)
@given(pictures(), st.data())
def test_any_picture_reads_back_from_any_tiff(tmp_path_factory, image, data):
    def choose(*options):
        return data.draw(st.sampled_from(options))

    orientation, deep, alpha, grey = (
        choose(*STORED),
        choose(False, True),
        choose(0, 1, 2),
        image.shape[2] == 1,
    )
    stored = STORED[orientation](image).astype(np.uint16) * 257 if deep else STORED[orientation](image)
    top = np.iinfo(stored.dtype).max
    photometric = choose("minisblack", "miniswhite") if grey else "rgb"
    stored = top - stored if photometric == "miniswhite" else stored
    if alpha:
        stored = np.dstack([stored, np.full(stored.shape[:2], top, stored.dtype)])
    planar = choose("contig", "separate") if stored.shape[2] > 1 else None
    compression = choose(None, "lzw", "zlib", "zstd", "lzma", "packbits")
    path = tmp_path_factory.getbasetemp() / "any.tif"
    tifffile.imwrite(
        path,
        {None: stored[..., 0], "contig": stored, "separate": np.moveaxis(stored, 2, 0)}[planar],
        photometric=photometric,
        planarconfig=planar,
        extrasamples=[alpha] if alpha else None,
        compression=compression,
        predictor=compression not in (None, "packbits") and choose(False, True),
        byteorder=choose("<", ">"),
        bigtiff=choose(False, True),
        extratags=[(0x0112, "H", 1, orientation)],
        **choose({}, {"tile": (16, 16)}, {"rowsperstrip": 3}),
    )
    np.testing.assert_array_equal(read_image(path), as_rgb(image))


@settings(max_examples=200)
@given(pictures(), st.data())
def test_any_picture_reads_back_from_any_other_lossless_form(tmp_path_factory, image, data):
    def choose(*options):
        return data.draw(st.sampled_from(options))

    form = choose("png", "bmp", "tga", "webp", "pnm", "jp2", "gif", "tif", "deep.png", "deep.pnm", "deep.jp2")
    path = tmp_path_factory.getbasetemp() / f"any.{form}"
    if form.startswith("deep"):
        wide = image.astype(np.uint16) * 257
        if form == "deep.jp2":
            path.write_bytes(
                imagecodecs.jpeg2k_encode(wide, codecformat="jp2", reversible=True, resolutions=1)
            )
        else:
            path.write_bytes(cv2.imencode(path.suffix, wide[..., ::-1])[1])
    else:
        image = image[..., :1] if form == "gif" else image
        orientation = choose(*STORED) if form in ("png", "webp", "tif") else 1
        stored = STORED[orientation](image)
        saved = Image.fromarray(stored[..., 0] if stored.shape[2] == 1 else stored)
        if form in ("png", "bmp", "tga", "tif") and saved.mode == "L" and choose(False, True):
            saved = Image.fromarray(255 - stored[..., 0])
            saved.putpalette(np.arange(255, -1, -1, dtype=np.uint8).repeat(3).tobytes())
        elif form in ("png", "tga", "webp", "jp2", "tif") and choose(False, True):
            saved.putalpha(255)
        packing = {"tga": choose(None, "tga_rle"), "tif": choose(None, "tiff_lzw")}.get(form)
        saved.save(path, lossless=True, exif=exif_of(orientation), compression=packing)
    np.testing.assert_array_equal(read_image(path), as_rgb(image))
    with Image.open(path) as opened:
        np.testing.assert_array_equal(read_image(opened), as_rgb(image))


def test_a_planar_16_bit_tiff_written_by_hand(tmp_path):
    planes = [(RGB[..., band].astype("<u2") * 257).tobytes() for band in range(3)]
    size, end = len(planes[0]), 8 + 3 * len(planes[0])
    arrays = struct.pack("<9I", 16, 16, 16, 8, 8 + size, 8 + 2 * size, size, size, size)
    tags = {256: 56, 257: 40, 258: end, 259: 1, 262: 2, 273: end + 12, 277: 3, 278: 40, 279: end + 24, 284: 2}
    entries = [struct.pack("<HHII", tag, 4, 3 if value >= end else 1, value) for tag, value in tags.items()]
    directory = struct.pack("<H", len(tags)) + b"".join(entries) + bytes(4)
    (tmp_path / "a.tif").write_bytes(
        b"II*\0" + struct.pack("<I", end + 36) + b"".join(planes) + arrays + directory
    )
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif"), RGB)


def test_heic_and_avif_are_upright(tmp_path):
    colours = [[[200, 30, 30], [30, 200, 30], [30, 30, 200]], [[220, 220, 40], [20, 20, 20], [240, 240, 240]]]
    upright = np.kron(colours, np.ones((32, 32, 1))).astype(np.uint8)
    avif = save(tmp_path / "a.avif", np.rot90(upright), exif=exif_of(6).tobytes(), quality=95)
    for path in (Path(__file__).with_name("turned.heic"), avif):
        np.testing.assert_allclose(read_image(path)[16::32, 16::32].astype(int), colours, atol=4)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp", ".tga"])
def test_hidden_colours_do_not_show(tmp_path, suffix):
    alpha = np.zeros((40, 56), np.uint8)
    alpha[:, :30] = 255
    expected = np.where(alpha[..., None], RGB, RGB[:, :30].mean(axis=(0, 1)).round())
    for hidden in (0, picture(5)):
        rgba = np.dstack([np.where(alpha[..., None], RGB, hidden), alpha]).astype(np.uint8)
        path = save(tmp_path / f"a{suffix}", rgba, lossless=True, exact=True)
        np.testing.assert_array_equal(read_image(path), expected)


def test_colours_are_neither_multiplied_by_alpha_nor_left_so(tmp_path):
    even = RGB // 2 * 2
    half = np.full((40, 56, 1), 32768, np.uint16)
    for kind, colours in [
        ("unassalpha", even.astype(np.uint16) * 257),
        ("assocalpha", even // 2 * np.uint16(257)),
    ]:
        tifffile.imwrite(
            tmp_path / "a.tif", np.dstack([colours, half]), photometric="rgb", extrasamples=[kind]
        )
        np.testing.assert_array_equal(read_image(tmp_path / "a.tif", white=65535), even)


def test_a_palette_keeps_its_indices_and_transparency(tmp_path):
    image = Image.fromarray(np.array([[0, 1, 2]], np.uint8))
    image.putpalette([9, 9, 9, 200, 0, 0, 0, 100, 0])
    path = save(tmp_path / "a.png", image, transparency=0)
    stored = read_picture(path)
    assert (stored.samples.ravel().tolist(), stored.alpha.ravel().tolist()) == ([0, 1, 2], [0, 255, 255])
    assert read_image(path)[0].tolist() == [[100, 50, 0], [200, 0, 0], [0, 100, 0]]


def test_a_pil_image_in_memory_keeps_its_orientation_and_palette(tmp_path):
    indexed = Image.fromarray(np.rot90(RGB)).quantize(50)
    path = save(tmp_path / "a.png", indexed, exif=exif_of(6))
    [image] = as_images([Image.open(io.BytesIO(path.read_bytes()))])
    np.testing.assert_array_equal(image, np.rot90(indexed.convert("RGB"), -1))


def test_dropped_pages_and_channels_are_reported(tmp_path):
    frames = [Image.fromarray(picture(seed)) for seed in range(3)]
    for name, note in [("a.tif", "pages"), ("a.gif", "frames"), ("a.png", "frames")]:
        with pytest.warns(ImageWarning, match=f"{name}: only the first of its {note}"):
            read_image(save(tmp_path / name, frames[0], save_all=True, append_images=frames[1:]))
    tifffile.imwrite(tmp_path / "b.tif", np.dstack([RGB, RGB]), photometric="rgb", extrasamples=[0, 0, 0])
    with pytest.warns(ImageWarning, match="of its 6 channels only the first 3"):
        np.testing.assert_array_equal(read_image(tmp_path / "b.tif"), RGB)


def test_a_thumbnail_is_neither_the_picture_nor_a_page(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(RGB[::4, ::4], subfiletype=1)
        tiff.write(RGB)
    stored = read_picture(tmp_path / "a.tif")
    assert (stored.samples.tolist(), stored.notes) == (RGB.tolist(), ())


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
@pytest.mark.parametrize("damage", ["closed", "padded", "hole"])
def test_a_half_lost_jpeg_is_refused(tmp_path, options, damage):
    whole = save(tmp_path / "a.jpg", picture(0, 128, 128), quality=90, **options).read_bytes()
    half, quarter = whole[: len(whole) // 2], len(whole) // 4
    lost = {
        "closed": half + b"\xff\xd9",
        "padded": half.ljust(len(whole), b"\0"),
        "hole": half + whole[len(half) + quarter :],
    }
    (tmp_path / "a.jpg").write_bytes(lost[damage])
    with pytest.raises(ImageError, match="damaged"):
        read_image(tmp_path / "a.jpg")


def test_harmless_quirks_of_cameras_change_no_pixel(tmp_path):
    whole = save(tmp_path / "a.jpg", picture(0, 128, 128)).read_bytes()
    expected, scan = cv2.imread(str(tmp_path / "a.jpg"))[..., ::-1], whole.index(b"\xff\xda")
    samsung = whole[: scan + 12] + b"\0" + whole[scan + 13 :]  # a scan that claims no coefficients
    gap = whole[:scan] + b"\0\0" + whole[scan:]
    for data in (whole, whole[:-2], whole + b"a video", whole[:-2] + bytes(20) + whole[-2:], samsung, gap):
        (tmp_path / "a.jpg").write_bytes(data)
        np.testing.assert_array_equal(read_image(tmp_path / "a.jpg"), expected)
