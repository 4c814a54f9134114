"""A small record of a photo that survives re-saving and resizing.

The signature holds the signs of the lowest cosine coefficients. Signs weigh faint detail as much as
strong structure, so two shots that share their layout and lighting still differ in their grain. The
slopes and bends of each cell of a grid tell where two photos differ, which a shared caption or backdrop
would hide.
"""

import hashlib

import cv2
import numpy as np

from matrec.core.images import Image
from matrec.data.crop import shrink

SIDE = 24  # coefficients each way
FLOOR = 0.05  # a coefficient below this has no sign
GRID = 8  # cells each way
SMALL = 4 * SIDE  # pixels each way of the picture that all this is taken from

WORDS = SIDE * SIDE // 64
SIGNATURE = np.dtype(
    [
        ("exact", "<u8"),  # a hash of the pixels
        ("positive", "<u8", WORDS),  # one bit for each coefficient
        ("signed", "<u8", WORDS),
        ("grain", "<f4"),  # the median size of a coefficient
        ("area", "<u4"),
        ("colours", "u1", 4 * 4 * 3),
        ("cells", "<f2", (GRID * GRID, 8)),  # each one's 3 x 3 lowest coefficients, but for its mean
    ]
)
_WAVES = cv2.dct(np.eye(SMALL // GRID, dtype=np.float32), flags=cv2.DCT_ROWS)[:, :3]  # (pixels, 3)


def signature(image: Image, area: int | None = None) -> np.ndarray:
    """Describe an RGB image in one `SIGNATURE` record. `area` is its pixel count before any shrinking."""
    area = area or image.size // 3
    image = np.ascontiguousarray(shrink(image, 512))
    small = cv2.resize(image.astype(np.float32), (SMALL, SMALL), interpolation=cv2.INTER_AREA)
    grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
    cells = (_WAVES.T @ grey.reshape(GRID, -1, GRID, SMALL // GRID).swapaxes(1, 2) @ _WAVES).reshape(-1, 9)[
        :, 1:
    ]
    spectrum = cv2.dct(grey)[:SIDE, :SIDE].ravel()
    positive, signed = (np.packbits(bits).view("<u8") for bits in (spectrum > 0, abs(spectrum) > FLOOR))
    colours = cv2.resize(small, (4, 4), interpolation=cv2.INTER_AREA).round().ravel()
    grain = np.median(abs(spectrum)) * np.sqrt(image.size / small.size)
    exact = int.from_bytes(hashlib.sha256(image.data).digest()[:8])
    return np.array((exact, positive & signed, signed, grain, area, colours, cells), SIGNATURE)
