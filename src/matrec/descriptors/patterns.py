"""Binary codes of each pixel's neighbourhood, from which LBP and LQP are both made."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from matrec.core.errors import MatrecError
from matrec.core.images import Image, to_grey
from matrec.core.jit import compiled

TAPS = 5  # pixels behind one bit: the four around an interpolated point, and the centre
BAND_PIXELS = 1 << 16  # coded at a time, whatever the size of the image
BAND_BYTES = 128 * BAND_PIXELS  # a bound on the memory that coding and counting them takes
RUN = 4096  # pixels whose codes stay in the first-level cache while their bits are set


class Pattern(NamedTuple):
    """Bit b of a pixel's code is set where ``sum(weights[b] * grey[pixel + offsets[b]]) >= threshold``.

    The arithmetic is in integers, so ties are exact and the same on every machine.
    """

    offsets: np.ndarray  # (bits, TAPS, 2) int64, as (row, column)
    weights: np.ndarray  # (bits, TAPS) int32
    threshold: int = 0

    @staticmethod
    def comparing(pairs: Sequence[tuple[tuple[int, int], ...]], threshold: int = 0) -> "Pattern":
        """Bits set where the pixel at a pair's first offset exceeds its second by `threshold` or more."""
        offsets, weights = np.zeros((len(pairs), TAPS, 2), np.int64), np.zeros((len(pairs), TAPS), np.int32)
        offsets[:, :2], weights[:, :2] = pairs, (1, -1)
        return Pattern(offsets, weights, int(threshold))


def grey_bands(image: Image, margin: int) -> Iterator[np.ndarray]:
    """Overlapping grey bands whose insides tile the image less its `margin`."""
    height, width = image.shape[:2]
    if min(height, width) <= 2 * margin:
        raise MatrecError(
            f"A pattern {2 * margin + 1} pixels across does not fit into an image of {width} x {height}. "
            "Use a smaller radius or diameter, or larger images."
        )
    rows = max(BAND_PIXELS // width, 1)
    for top in range(0, height - 2 * margin, rows):
        yield to_grey(image[top : top + rows + 2 * margin])


def pattern_codes(grey: np.ndarray, pattern: Pattern, margin: int) -> np.ndarray:
    """The uint32 codes of a grey image less its `margin`, row after row."""
    offsets = (pattern.offsets + margin) @ (grey.shape[1], 1)
    return _codes(grey, offsets, pattern.weights, pattern.threshold, 2 * margin)


@compiled()
def _codes(
    grey: np.ndarray, offsets: np.ndarray, weights: np.ndarray, threshold: int, lost: int
) -> np.ndarray:
    # The image is coded as one long row, which keeps the vector loop long on narrow images.
    height, width = grey.shape
    pixels = grey.ravel()
    codes = np.zeros((height - lost) * width - lost, np.uint32)
    for start in range(0, len(codes), RUN):
        run = codes[start : start + RUN]
        for bit in range(len(offsets)):
            at, weight = offsets[bit], weights[bit]
            a, b, c = pixels[start + at[0] :], pixels[start + at[1] :], pixels[start + at[2] :]
            d, e = pixels[start + at[3] :], pixels[start + at[4] :]
            wa, wb, wc, wd, we = weight[0], weight[1], weight[2], weight[3], weight[4]
            least, flag = np.int32(threshold), np.uint32(1 << bit)
            for i in range(len(run)):  # the casts keep the vector lanes 32 bits wide
                total = np.int32(wa * a[i] + wb * b[i] + wc * c[i] + wd * d[i] + we * e[i])
                run[i] |= flag if total >= least else np.uint32(0)

    kept = np.empty((height - lost, width - lost), np.uint32)  # without the windows that wrapped around
    for y in range(height - lost):
        source, target = codes[y * width :], kept[y]
        for x in range(width - lost):
            target[x] = source[x]
    return kept.ravel()
