"""Cut a photo into the pieces that a method sees. Packing and prediction share every step."""

import os

import cv2
import numpy as np

from matrec.core.decode import read_image
from matrec.core.errors import MatrecError
from matrec.core.images import Image, as_image
from matrec.data.settings import CropSettings


def load_pieces(
    image_or_path: Image | str | os.PathLike[str], crop: CropSettings, white: int | None = None
) -> list[Image]:
    """Return a photo's pieces: one, or `crop.tiles` squared of them, row by row.

    Parameters
    ----------
    image_or_path : uint8 array of shape (height, width, 3), or path
        A path and its `read_image` array give the same pieces.
    crop : CropSettings
    white : int, optional
        The 16-bit value that maps to 255, as in `Store.white`.

    Returns
    -------
    list of RGB uint8 arrays
    """
    if isinstance(image_or_path, str | os.PathLike):
        image_or_path = read_image(image_or_path, white=white or crop.white)
    return cut_pieces(cut_region(as_image(image_or_path), crop), crop)


def cut_region(image: Image, crop: CropSettings, mask: Image | None = None) -> Image:
    """Return `crop.region`; with a mask, only its bounding box, filled outside with the mean colour."""
    left, top, right, bottom = crop.region
    window = _span(top, bottom, image.shape[0]), _span(left, right, image.shape[1])
    if mask is None:
        return image[window]
    if mask.shape != image.shape:
        raise MatrecError("its mask has another size; resize the mask")
    inside = mask[window][..., 0] > 127  # JPEG masks are not binary
    if not inside.any():
        raise MatrecError("its mask marks nothing in the region; paint the material white")
    x, y, width, height = cv2.boundingRect(inside.astype(np.uint8))
    fill = image[window][inside].mean(axis=0).round().astype(np.uint8)
    return np.where(inside[..., None], image[window], fill)[y : y + height, x : x + width]


def cut_pieces(image: Image, crop: CropSettings) -> list[Image]:
    """Shrink the image, or take the middle of each cell of a grid at native resolution."""
    if not crop.tiles:
        return [np.ascontiguousarray(shrink(image, crop.max_side))]
    rows, columns = (_tile_spans(length, crop.tiles, crop.max_side) for length in image.shape[:2])
    return [image[row, column].copy() for row in rows for column in columns]


def shrink(image: Image, max_side: int) -> Image:
    """Average down to a longest side of `max_side`. A smaller image, or a `max_side` of 0, is left alone."""
    height, width = image.shape[:2]
    if not 0 < max_side < max(height, width):
        return image
    size = [max(1, round(length * max_side / max(height, width))) for length in (width, height)]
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
