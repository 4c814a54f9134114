"""Read an image file as upright RGB pixels."""

import os
import threading
import warnings
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from matrec.core.errors import MatrecError

MAX_PIXELS = 120_000_000
MAX_FILE_BYTES = 10**9
HEIC_SUFFIXES = frozenset({".heic", ".heif", ".hif"})

_UNSUPPORTED_DEPTH = "its pixels are not 8 or 16 unsigned bits; save it with those"
_warnings_lock = threading.Lock()  # catch_warnings swaps global state

cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_FATAL)  # ImageError says it, with the file's name


class ImageError(MatrecError):
    """A file that cannot be used as an image; `reason` says why without naming the file."""

    def __init__(self, path: str | os.PathLike[str], reason: str) -> None:
        super().__init__(path, reason)
        self.path, self.reason = path, reason

    def __str__(self) -> str:
        return f"Cannot read {self.path}: {self.reason}."


def read_image(path: str | os.PathLike[str], *, white: int | None = None) -> np.ndarray:
    """Read an image file, applying its EXIF rotation and dropping any alpha channel.

    Parameters
    ----------
    path : str or path
        A JPEG, PNG, BMP, TIFF, WebP, GIF or PNM file.
    white : int, optional
        The 16-bit value that maps to 255. By default it is judged from this image alone; pass one
        value for a whole data set, or its dark images are brightened.

    Returns
    -------
    ndarray of shape (height, width, 3), uint8
    """
    return to_eight_bits(read_native(path), white)


def read_native(path: str | os.PathLike[str]) -> np.ndarray:
    """Read an image file as (height, width, 3) RGB at its own depth, uint8 or uint16."""
    read_size(path)
    try:
        pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise ImageError(path, "the image is truncated or damaged; replace or remove it")
    if pixels.dtype not in (np.uint8, np.uint16):
        raise ImageError(path, _UNSUPPORTED_DEPTH)
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)  # OpenCV 4's IMREAD_COLOR_RGB misreads 16-bit TIFF


def read_size(path: str | os.PathLike[str]) -> tuple[int, int]:
    """Return (width, height) as stored, from the header alone, refusing what is too large to decode."""
    if Path(path).suffix.lower() in HEIC_SUFFIXES:
        raise ImageError(path, "HEIC is not supported; export it as JPEG or PNG")
    too_large = f"it is over the limit of {MAX_PIXELS // 10**6} megapixels; shrink or crop it"
    try:
        with _warnings_lock, warnings.catch_warnings(action="ignore"), Image.open(path) as header:
            (width, height), mode = header.size, header.mode
    except Image.DecompressionBombError:
        raise ImageError(path, too_large) from None
    except (OSError, ValueError) as error:
        if cause := getattr(error, "strerror", None):
            raise ImageError(path, f"{cause.lower()}; check the path") from None
        raise ImageError(path, "it is not an image that can be decoded; replace or remove it") from None
    if mode == "F":
        raise ImageError(path, _UNSUPPORTED_DEPTH)
    if width * height > MAX_PIXELS:
        raise ImageError(path, too_large)
    if Path(path).stat().st_size > MAX_FILE_BYTES:
        raise ImageError(path, f"it is over the limit of {MAX_FILE_BYTES / 1e9:g} GB; save one frame of it")
    return width, height


def guess_white(pixels: np.ndarray) -> int:
    """Return the white of the smallest usual depth (8, 10, 12, 14 or 16 bits) that holds uint16 pixels."""
    brightest = int(pixels.max())
    if brightest and brightest % 257 == 0 and not (pixels % 257).any():  # widened from 8 bits, however dark
        return 65535
    return next(white for white in (255, 1023, 4095, 16383, 65535) if brightest <= white)


def to_eight_bits(pixels: np.ndarray, white: int | None) -> np.ndarray:
    """Scale uint16 pixels so that `white` and above become 255; uint8 pixels pass through."""
    if pixels.dtype == np.uint8:
        return pixels
    levels = np.arange(65536) * 256 // ((white or guess_white(pixels)) + 1)
    return levels.clip(max=255).astype(np.uint8)[pixels]
