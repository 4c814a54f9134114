"""Pillow's antialiased bicubic resize, rounded only once, and several times as fast."""

from functools import lru_cache

import numpy as np

from matrec.deep.int8.machine import Program

NARROWEST = 16  # pixels that the kernel reads from a row at once


def resize(image: np.ndarray, side: int) -> np.ndarray:
    """The whole RGB uint8 image as (side, side, 3)."""
    height, width, _ = image.shape
    if width < NARROWEST:
        image = np.pad(image, ((0, 0), (0, NARROWEST - width), (0, 0)))
    image = np.ascontiguousarray(image, np.uint8)
    row_bytes = image[0].size
    line, out = np.zeros(row_bytes + 1, np.float32), np.empty(side * side * 3 + 1, np.uint8)
    program = Program()
    program.add("resample", image, row_bytes, side, *_taps(height, side), *_taps(width, side), line, out)
    program.run()
    return out[:-1].reshape(side, side, 3)


@lru_cache(64)
def _taps(length: int, side: int) -> tuple[np.ndarray, np.ndarray, int]:
    """For each output, its first input and the weights from there on; and how many weights that is."""
    centres, stretch = (np.arange(side) + 0.5) * length / side, max(length / side, 1)
    count = min(int(np.ceil(4 * stretch)), length)
    starts = np.floor(centres - 2 * stretch + 0.5).astype(np.int64).clip(0, length - count)
    t = np.abs(starts[:, None] + np.arange(count) + 0.5 - centres[:, None]) / stretch
    weights = np.select([t < 1, t < 2], [(1.5 * t - 2.5) * t * t + 1, ((2.5 - 0.5 * t) * t - 4) * t + 2])
    return starts, (weights / weights.sum(1, keepdims=True)).astype(np.float32), count
