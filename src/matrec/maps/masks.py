"""One mask file, as the values that it holds and where each lies. What they mean is the legend's to say."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from matrec.core.decode import read_picture
from matrec.core.errors import MatrecError
from matrec.maps.labels import UNLABELLED, Labels, bands

MOST_FRINGES = 12  # values that are nowhere three pixels thick; more come from smoothing or compression
JPEG_OPENING = b"\xff\xd8\xff"


class Value(NamedTuple):
    text: str  # a number, a colour as #rrggbb, or a LabelMe label
    colour: str = ""  # how it looks, if it is a grey level or a palette's index
    indexed: bool = False  # in a palette


class Painted(NamedTuple):
    places: Labels  # indices into `values`, and UNLABELLED where the file is transparent
    values: list[Value]


def read_mask(path: Path) -> Painted:
    """Raises MatrecError with the reason alone, or ImageError."""
    picture = read_picture(path)
    samples, palette, alpha = picture.samples, picture.palette, picture.alpha
    coloured = samples.shape[2] == 3
    codes = _packed(samples) if coloured else samples[..., 0]
    seen = None if alpha is None else alpha > alpha.max() // 2
    found = _distinct(codes, seen)
    with path.open("rb") as file:
        if len(found) > 1 and file.read(3) == JPEG_OPENING:
            raise MatrecError("JPEG has smeared its colours; save it as PNG from the program that drew it")
    if len(found) > MOST_FRINGES and len(found) - len(solid := _solid(codes, seen)) >= MOST_FRINGES:
        grey = palette is None and samples.dtype == np.uint8 and not (coloured and (found % 0x010101).any())
        if not grey or not np.isin((solid & 0xFF) // 16, (0, 15)).all():
            raise MatrecError(
                f"it has {len(found)} values, most of them only in thin fringes, as JPEG, resizing, a soft "
                "brush or the photo underneath leave them; save only the paint, with hard edges, as PNG"
            )
        codes, coloured = (samples[..., 0] > 127) * np.uint8(255), False  # black and white, with soft edges
        found = _distinct(codes, seen)
    if len(found) > UNLABELLED:
        raise MatrecError(f"it has {len(found)} values, and a map can have {UNLABELLED} classes")
    places = np.empty(codes.shape, np.uint8)
    for rows in bands(codes.shape):
        places[rows] = np.searchsorted(found, codes[rows])
    if seen is not None:
        places[~seen] = UNLABELLED
    if palette is not None:
        return Painted(places, [Value(str(code), colour_text(*palette[code]), True) for code in found])
    if coloured:
        return Painted(places, [of_colour(f"#{code:06x}") for code in found])
    return Painted(
        places, [Value(str(code), colour_text(code, code, code) * (code < 256)) for code in found.tolist()]
    )


def of_colour(colour: str) -> Value:
    """A grey counts as its number, so that a mask means the same when it is saved as RGB."""
    return (
        Value(str(int(colour[5:], 16)), colour) if colour[1:3] == colour[3:5] == colour[5:] else Value(colour)
    )


def colour_text(red: int, green: int, blue: int) -> str:
    return f"#{red:02x}{green:02x}{blue:02x}"


def _packed(samples: np.ndarray) -> np.ndarray:
    """Colours as 0xRRGGBB. 16-bit greys that are small numbers keep their values."""
    if samples.dtype != np.uint8:
        samples = (samples >> 8 * (int(samples.max()) > 255)).astype(np.uint8)
    codes = cv2.cvtColor(np.ascontiguousarray(samples), cv2.COLOR_RGB2BGRA).view("<u4")[..., 0]
    codes &= 0xFFFFFF
    return codes


def _distinct(codes: np.ndarray, where: np.ndarray | None) -> np.ndarray:
    """The sorted values. Only the first of each run is looked at."""
    found = []
    for rows in bands(codes.shape):
        line = codes[rows].ravel() if where is None else codes[rows][where[rows]]
        found += [line[:1], np.unique(line[1:][line[1:] != line[:-1]])]
    return np.unique(np.concatenate(found))


def _solid(codes: np.ndarray, where: np.ndarray | None) -> np.ndarray:
    """The values that somewhere fill 3 x 3 pixels."""
    across = (codes[:, :-2] == codes[:, 1:-1]) & (codes[:, 1:-1] == codes[:, 2:])
    middle = codes[1:-1, 1:-1]
    solid = (
        across[:-2] & across[1:-1] & across[2:] & (codes[:-2, 1:-1] == middle) & (codes[2:, 1:-1] == middle)
    )
    return np.unique(middle[solid if where is None else solid & where[1:-1, 1:-1]])
