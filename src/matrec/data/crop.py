"""Cut a photo into the pieces that a method sees. Packing and prediction share every step."""

import os
from dataclasses import dataclass
from functools import partial
from typing import Any

import cv2
import numpy as np
from PIL.Image import Image as PillowImage

from matrec.core.decode import as_rgb, clipping_note, deep_counts, name_of, naming, read_picture, warn_of
from matrec.core.formats.picture import Picture, Unusable
from matrec.core.images import Image, as_image
from matrec.core.levels import Levels, Spread, choose_levels, is_crushed, share_outside, spread_of
from matrec.data.settings import CropSettings

MOST_CLIPPED = 0.05  # of a photo's samples
OVERSAMPLING = 1.5  # a JPEG is decoded at least this much larger than its piece, so that averaging decides


@dataclass
class Cut:
    """A photo's pieces, and what was learned in reading it."""

    pieces: list[Image]
    region: Image  # what they were taken from
    size: tuple[int, int]  # height and width of the whole photo
    area: int  # pixels of the region at full size
    spread: Spread | None  # of a 16-bit photo
    notes: tuple[str, ...]


def load_pieces(photo: Any, crop: CropSettings, levels: Levels | None = None) -> list[Image]:
    """Return a photo's pieces: one, or `crop.tiles` squared of them, row by row.

    Parameters
    ----------
    photo : path, PIL image, or uint8 array of shape (height, width, 3)
    crop : CropSettings
    levels : (int, int), optional
        The 16-bit values that map to 0 and 255, as in `Store.levels`.

    Raises
    ------
    ImageError
        If the photo cannot be read, or does not fit `levels`.
    """
    cut = cut_photo(photo, crop, levels)
    warn_of(photo, cut.notes)
    return cut.pieces


def cut_photo(photo: Any, crop: CropSettings, levels: Levels | None, mask: Image | None = None) -> Cut:
    """As `load_pieces`, and cut out along `mask`."""
    if isinstance(photo, str | os.PathLike | PillowImage):
        picture = read_picture(photo, partial(_reduction, crop) if mask is None else None)
    else:
        picture = Picture(as_image(photo))
    with naming(name_of(photo)):
        if picture.alpha is not None and not picture.alpha.any():
            raise Unusable("it is wholly transparent; save it without its alpha channel")
        spread, notes, levels = None, picture.notes, levels or crop.levels
        if (counts := deep_counts(picture)) is not None:
            spread = spread_of(counts)
            levels = levels or choose_levels([spread])
            _check_fit(counts, spread, levels, crop)
            notes += clipping_note(counts, levels)
        region = cut_region(as_rgb(picture, levels), crop, mask)
    height, width = _region_size(crop, *picture.size) if mask is None else region.shape[:2]
    if crop.tiles:
        rows, columns = (_tile_spans(length, crop.tiles, crop.max_side) for length in (height, width))
        pieces = [region[row, column].copy() for row in rows for column in columns]
    else:
        pieces = [np.ascontiguousarray(shrink(region, crop.max_side, (height, width)))]
    return Cut(pieces, region, picture.size, height * width, spread, notes)


def _check_fit(counts: np.ndarray, spread: Spread, levels: Levels, crop: CropSettings) -> None:
    """Refuse a photo that the scale would burn out or crush, for it would get a confident wrong label."""
    mismatch = f"its 16-bit values run from {spread.low} to {spread.high}, "
    mismatch += f"but the scale is {levels[0]} to {levels[1]}"
    remedy = "save all photos at one bit depth, or train with the camera's crop.bit_depth"
    if share_outside(counts, levels) > MOST_CLIPPED:
        raise Unusable(f"{mismatch}, which would clip it; {remedy}")
    if crop.bit_depth == "auto" and is_crushed(spread, levels):
        raise Unusable(f"{mismatch}, which would leave it nearly black; {remedy}")


def _reduction(crop: CropSettings, height: int, width: int) -> int:
    if crop.tiles or not crop.max_side or not crop.reduce_jpeg:
        return 1
    spare = max(_region_size(crop, height, width)) / (OVERSAMPLING * crop.max_side)
    return next(factor for factor in (8, 4, 2, 1) if factor <= max(spare, 1))


def _region_size(crop: CropSettings, height: int, width: int) -> tuple[int, int]:
    rows, columns = _window(crop, height, width)
    return rows.stop - rows.start, columns.stop - columns.start


def _window(crop: CropSettings, height: int, width: int) -> tuple[slice, slice]:
    left, top, right, bottom = crop.region
    return _span(top, bottom, height), _span(left, right, width)


def cut_region(image: Image, crop: CropSettings, mask: Image | None = None) -> Image:
    """Return `crop.region`; with a mask, only its bounding box, filled outside with the mean colour."""
    window = _window(crop, *image.shape[:2])
    if mask is None:
        return image[window]
    if mask.shape != image.shape:
        raise Unusable("its mask has another size; resize the mask")
    inside = mask[window][..., 0] > 127  # JPEG masks are not binary
    if not inside.any():
        raise Unusable("its mask marks nothing in the region; paint the material white")
    x, y, width, height = cv2.boundingRect(inside.astype(np.uint8))
    fill = image[window][inside].mean(axis=0).round().astype(np.uint8)
    return np.where(inside[..., None], image[window], fill)[y : y + height, x : x + width]


def shrink(image: Image, max_side: int, full_size: tuple[int, int] | None = None) -> Image:
    """Average down to a longest side of `max_side`. A smaller image, or a `max_side` of 0, is left alone.

    The result has the proportions of `full_size`, for an image that was already reduced.
    """
    height, width = image.shape[:2]
    if not 0 < max_side < max(height, width):
        return image
    full_size = full_size or (height, width)
    size = [max(1, round(length * max_side / max(full_size))) for length in full_size[::-1]]
    while max(height, width) >= 3 * max_side and height % 2 == width % 2 == 0:  # OpenCV halves much faster
        height, width = height // 2, width // 2
        image = as_image(cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA))
    return as_image(cv2.resize(image, size, interpolation=cv2.INTER_AREA))


def _span(start: float, stop: float, length: int) -> slice:
    first = min(round(start * length), length - 1)
    return slice(first, max(first + 1, round(stop * length)))


def _tile_spans(length: int, count: int, max_side: int) -> list[slice]:
    side = max(1, min(length // count, max_side or length))
    starts = ((2 * cell + 1) * length // (2 * count) - side // 2 for cell in range(count))
    return [slice(start, start + side) for start in starts]
