"""Which 16-bit values become black and white."""

from collections.abc import Sequence
from math import gcd
from typing import NamedTuple

import numpy as np

Levels = tuple[int, int]  # the values that become 0 and 255

USUAL_WHITES = (255, 1023, 4095, 16383, 65535)
FEWEST_GREYS = 64  # data that their camera's depth would leave with fewer are stretched
RARE = 1e-4  # of a photo's samples: so few at either end can be hot or dead pixels


class Spread(NamedTuple):
    """The values that a photo really uses."""

    low: int
    high: int
    step: int  # divides them all: 257 if they were widened from 8 bits, 16 for 12 bits shifted up


def count_values(samples: np.ndarray) -> np.ndarray:
    """The histogram of uint16 samples, counted in blocks because bincount widens them."""
    flat = samples.reshape(-1)
    blocks = (flat[start : start + (1 << 20)] for start in range(0, len(flat), 1 << 20))
    return sum((np.bincount(block, minlength=65536) for block in blocks), np.zeros(65536, np.int64))


def spread_of(counts: np.ndarray) -> Spread:
    """The middle 96% of a histogram and its tails, without what lies beyond a gap as wide as those.

    Hot pixels and a burnt-in scale bar lie beyond such a gap; highlights and sparse spots do not.
    """
    values, total = np.flatnonzero(counts), counts.sum()
    if not len(values):
        return Spread(0, 0, 0)
    low, high = np.searchsorted(counts.cumsum(), [0.02 * total, 0.98 * total]).tolist()
    if low == high:  # a plain ground, on which the few other values are the picture
        low, high = int(values[0]), int(values[-1])
    rare = max(int(RARE * total), min(3, total // 1000))
    while True:
        near = values[(values >= 2 * low - high) & (values <= 2 * high - low)]
        if counts[near].sum() - counts[low : high + 1].sum() <= rare:
            break
        low, high = int(near[0]), int(near[-1])
    kept = counts[low : high + 1].cumsum()
    low, high = (low + np.searchsorted(kept, [rare + 1, kept[-1] - rare])).tolist()
    return Spread(low, high, int(np.gcd.reduce(values[(values >= low) & (values <= high)])))


def choose_levels(spreads: Sequence[Spread]) -> Levels:
    """One scale for photos: their camera's depth, or their own range if they fill little of that."""
    low, high = min(spread.low for spread in spreads), max(spread.high for spread in spreads)
    step = gcd(*(spread.step for spread in spreads))
    if step and step % 257 == 0:
        return 0, 65535
    white = next(white for white in USUAL_WHITES if high <= white)
    grey = (white + 1) // 256  # values to one grey level
    if step >= grey or high == low or high - low >= FEWEST_GREYS * grey:
        return 0, white
    width = max(255, (high - low) * 3 // 2)  # with room for new photos
    black = min(max(0, (low + high - width) // 2), 65535 - width)
    return black, black + width


def is_crushed(spread: Spread, levels: Levels) -> bool:
    """Whether a photo is left with 16 dark grey levels or fewer, though it has many more."""
    black, white = levels
    grey = (white - black + 1) / 256
    return black == 0 and spread.high < 16 * grey and spread.high - spread.low >= 64 * spread.step > 0


def share_outside(counts: np.ndarray, levels: Levels) -> float:
    return 1 - counts[levels[0] : levels[1] + 1].sum() / counts.sum() if counts.any() else 0.0


def to_eight_bits(samples: np.ndarray, levels: Levels) -> np.ndarray:
    black, white = levels
    return ((np.arange(65536) - black) * 256 // (white - black + 1)).clip(0, 255).astype(np.uint8)[samples]
