"""Read an image file as upright RGB pixels."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import Image, UnidentifiedImageError

from matrec.core.errors import MatrecError
from matrec.core.formats.common import from_pillow, open_header, read_common
from matrec.core.formats.jpeg import Reduction, read_jpeg
from matrec.core.formats.picture import TOO_LARGE, Picture, Unusable
from matrec.core.levels import Levels, choose_levels, count_values, share_outside, spread_of, to_eight_bits

MAX_FILE_BYTES = 10**9
_TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

PathLike = str | os.PathLike[str]


class ImageError(MatrecError):
    """A file that cannot be used as an image; `reason` says why without naming the file."""

    def __init__(self, path: PathLike, reason: str) -> None:
        super().__init__(path, reason)
        self.path, self.reason = path, reason

    def __str__(self) -> str:
        return f"Cannot read {self.path}: {self.reason}."


class ImageWarning(UserWarning):
    """Some of an image was left out: pages, channels, or values beyond its scale."""


def read_image(path: PathLike | Image.Image, *, white: int | None = None) -> np.ndarray:
    """Read an image upright, with the mean of its visible colours behind what is transparent.

    Parameters
    ----------
    path : str, path or PIL image
        A JPEG, PNG, TIFF, BMP, WebP, HEIC, AVIF, GIF, JPEG 2000, TGA or PNM file.
    white : int, optional
        The 16-bit value that maps to 255. By default it is judged from this image alone; pass one
        value for a whole data set, or its dark images are brightened.

    Returns
    -------
    ndarray of shape (height, width, 3), uint8
    """
    picture, levels = read_picture(path), (0, white) if white else None
    notes = picture.notes
    if (counts := deep_counts(picture)) is not None:
        levels = levels or choose_levels([spread_of(counts)])
        notes += clipping_note(counts, levels)
    warn_of(path, notes)
    return as_rgb(picture, levels)


def read_picture(item: PathLike | Image.Image, reduction: Reduction | None = None) -> Picture:
    """Read a file or a PIL image upright, with its values as stored. `reduction` may shrink a JPEG."""
    if isinstance(item, Image.Image) and not _is_unread_file(item):
        with naming(item):
            return from_pillow(item)
    with naming(item), _opened(name_of(item)) as file:
        data = file.read()
        if data.startswith(_TIFF):
            from matrec.core.formats.tiff import read_tiff

            return read_tiff(data)
        header = open_header(io.BytesIO(data))
        if header.format in ("JPEG", "MPO"):
            return read_jpeg(data, header, reduction)
        return read_common(data, header)


def read_size(path: PathLike) -> tuple[int, int]:
    """Return (width, height) as stored, from the header alone, refusing what is too large to decode."""
    with naming(path), _opened(path) as file:
        is_tiff = file.read(4) in _TIFF
        file.seek(0)
        if is_tiff:
            from matrec.core.formats.tiff import tiff_size

            return tiff_size(file)[::-1]
        return open_header(file).size


def deep_counts(picture: Picture) -> np.ndarray | None:
    """The histogram of what is visible in a 16-bit picture; None for any other."""
    if picture.palette is not None or picture.samples.dtype == np.uint8:
        return None
    return count_values(picture.samples if picture.alpha is None else picture.samples[picture.alpha > 0])


def clipping_note(counts: np.ndarray, levels: Levels) -> tuple[str, ...]:
    note = f"values outside {levels[0]} to {levels[1]} are clipped"
    return (note,) if share_outside(counts, levels) else ()


def as_rgb(picture: Picture, levels: Levels | None) -> np.ndarray:
    """(height, width, 3) uint8. A 16-bit picture needs `levels`."""
    pixels = picture.colours
    if levels and pixels.dtype == np.uint16:
        pixels = to_eight_bits(pixels, levels)
    if picture.alpha is not None:
        pixels = _flatten(pixels, picture.alpha)
    return np.dstack([pixels] * 3) if pixels.shape[2] == 1 else np.require(pixels, requirements=["C", "W"])


def warn_of(item: Any, notes: tuple[str, ...]) -> None:
    for note in notes:
        warnings.warn(f"{name_of(item)}: {note}.", ImageWarning, stacklevel=3)


def name_of(item: Any) -> PathLike:
    return item if isinstance(item, str | os.PathLike) else getattr(item, "filename", "") or "an image"


@contextmanager
def naming(item: Any) -> Iterator[None]:
    """Turn whatever stops a decoder into an ImageError with the cause."""
    try:
        yield
    except (ImageError, ImportError, MemoryError):
        raise
    except Exception as error:  # on damaged data, decoders raise errors of every type
        raise ImageError(name_of(item), _cause(error)) from None


def _cause(error: Exception) -> str:
    if isinstance(error, Unusable):
        return str(error)
    if isinstance(error, Image.DecompressionBombError):
        return TOO_LARGE
    if isinstance(error, UnidentifiedImageError):
        return "it is not an image in a supported format, or its header is damaged; replace or remove it"
    if isinstance(error, OSError) and error.strerror and error.filename:
        return f"{error.strerror.lower()}; check the path"
    detail = " ".join(str(error).split())[:120]
    if isinstance(error, NotImplementedError) or "support" in detail.lower():
        return f"this variant of its format is not supported ({detail}); save it as PNG"
    return f"it is truncated or damaged ({detail}); replace or remove it"


def _opened(path: PathLike) -> IO[bytes]:
    size = Path(path).stat().st_size
    if not Path(path).is_file():
        raise Unusable("it is not a regular file; check the path")
    if size == 0:
        raise Unusable("it is empty; replace or remove it")
    if size > MAX_FILE_BYTES:
        raise Unusable(f"it is over the limit of {MAX_FILE_BYTES / 1e9:g} GB; save one frame of it")
    return Path(path).open("rb")


def _is_unread_file(image: Image.Image) -> bool:
    """Whether it is fresh from `Image.open(path)`. Its file then tells more, such as colours of 16 bits."""
    fresh = getattr(image, "tile", None) and image.tell() == 0 and not getattr(image, "decoderconfig", ())
    return bool(fresh) and Path(getattr(image, "filename", "")).is_file()


def _flatten(pixels: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """Blend into the mean visible colour. An even opacity hides nothing, so the highest counts as solid."""
    if not (most := alpha.max()):
        return np.zeros_like(pixels)
    if (faint := alpha < most).any():
        weights = alpha[faint, None] / np.float32(most)
        solid = pixels[~faint]
        total = solid.sum(axis=0, dtype=float) + (pixels[faint] * weights).sum(axis=0, dtype=float)
        fill = (total / (len(solid) + weights.sum(dtype=float))).round().astype(np.float32)
        pixels = pixels.copy()
        pixels[faint] = (pixels[faint] * weights + fill * (1 - weights)).round()
    return pixels
