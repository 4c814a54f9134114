"""The formats that Pillow reads, and Pillow's own images."""

import io
import struct
from contextlib import suppress
from functools import cache
from typing import IO

import numpy as np
from PIL import ExifTags, Image

from matrec.core.formats.picture import Picture, check_size

# TGA has no signature, so it comes last.
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "WEBP", "AVIF", "JPEG2000", "TIFF", "HEIF", "TGA")


def open_header(file: IO[bytes]) -> Image.Image:
    """Identify a file by its content, and refuse what is too large to decode."""
    if file.read(8)[4:] == b"ftyp":
        _register_heif()
    header = Image.open(file, formats=[name for name in FORMATS if name != "HEIF" or name in Image.OPEN])
    check_size(*header.size)
    return header


def read_common(data: bytes, header: Image.Image) -> Picture:
    if header.format == "PNG":
        open_header(io.BytesIO(data)).verify()  # the checksums, which loading skips
    if (deep := _deep_bands(data, header)) is None:
        picture = from_pillow(header)
    else:
        picture = Picture.of_bands(deep).upright(orientation_of(header))
    return picture.first_of(2 if getattr(header, "is_animated", False) else 1, "frames")


def from_pillow(image: Image.Image) -> Picture:
    image.load()
    if image.mode == "P":
        table = np.zeros((256, 3), np.uint8)
        entries = np.array(image.getpalette("RGB") or [], np.uint8).reshape(-1, 3)[:256]
        table[: len(entries)] = entries
        alpha = np.asarray(image.convert("RGBA"))[..., 3] if image.has_transparency_data else None
        picture = Picture(np.asarray(image)[..., None], table, alpha)
    elif image.mode.startswith(("I", "F")):
        picture = Picture.of_bands(np.asarray(image))
    else:
        mode = ("L" if image.mode in ("1", "L", "LA", "La") else "RGB") + "A" * image.has_transparency_data
        picture = Picture.of_bands(np.asarray(image if image.mode == mode else image.convert(mode)))
    return picture.upright(orientation_of(image))


def orientation_of(image: Image.Image) -> object:
    """From EXIF alone, as viewers take it. Pillow itself turns TIFF and HEIC as it loads them."""
    exif = Image.Exif()
    with suppress(SyntaxError, ValueError, TypeError, struct.error):  # broken metadata harms no pixel
        exif.load(image.info.get("exif", b""))
        return exif.get(ExifTags.Base.Orientation)
    return None


def _deep_bands(data: bytes, header: Image.Image) -> np.ndarray | None:
    """The samples of a file with more than 8 bits, which Pillow would cut to 8 or rescale."""
    if header.format == "PNG" and data[24] > 8:
        from imagecodecs import png_decode

        return png_decode(data)
    if header.format == "JPEG2000" and data[data.index(b"\xff\x4f\xff\x51") + 42] % 128 >= 8:
        from imagecodecs import jpeg2k_decode

        return jpeg2k_decode(data)
    if header.format == "PPM" and (header.mode == "I" or _largest_value(header) > 255):
        import cv2

        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_FATAL)  # our error has the file's name
        if (bands := cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)) is None:
            raise ValueError("its samples end early")
        return np.atleast_3d(bands)[..., ::-1]
    return None


def _largest_value(pnm: Image.Image) -> int:
    arguments = pnm.tile[0].args  # type: ignore[attr-defined]
    return arguments[-1] if isinstance(arguments, tuple) else 255


@cache
def _register_heif() -> None:
    from pi_heif import register_heif_opener

    Image.init()  # so that a program's own HEIF plugin stays in place
    if "HEIF" not in Image.OPEN:
        register_heif_opener()
