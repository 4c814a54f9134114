"""How the kernels and their callers lay out memory. It is the same on every processor."""

import math
from typing import Any

import numpy as np

ROWS = 7  # positions in a tile; every map of a 224-pixel input is a whole number of tiles
PANEL = 16  # channels that lie together: one cache line of floats
WIDTH = 3 * PANEL  # every layer's channels are a multiple of this
CHUNK = 4 * WIDTH  # hidden units that are computed, rounded and consumed together
BAND = 28  # tiles that pass through a chunk's weights while those are in the cache
HEADER = 64  # bytes before a tile's codes, for each row's step and zero
WINDOW = 7  # side of the depthwise filters
PATCH = 4  # side of the stem's patches
ARGUMENTS = 11  # of a kernel, at most


def tile_bytes(depth: Any) -> Any:
    """A tile is its header, then uint8 codes of shape (depth / PANEL, ROWS, PANEL)."""
    return depth * ROWS + HEADER


def matrix_bytes(outputs: Any, depth: Any) -> Any:
    return outputs * (depth + 12)


def pack(codes: np.ndarray, steps: np.ndarray, biases: np.ndarray) -> np.ndarray:
    """Matrices (count, outputs, depth) of int8, with a step and a bias for each output, as panels.

    A panel holds 16 outputs: their steps, negated sums of codes, and biases, then codes of shape
    (depth / 4, 16, 4), which is the order that the processor's dot products take.
    """
    count, outputs, depth = codes.shape
    panels = aligned((count, outputs // PANEL, 3 + depth // 4, PANEL))
    for line, numbers in enumerate((steps, -codes.sum(2, dtype=np.int32), biases)):
        panels[:, :, line] = numbers.reshape(count, -1, PANEL)
    fours = np.ascontiguousarray(codes).view(np.int32).reshape(count, -1, PANEL, depth // 4)
    panels.view(np.int32)[:, :, 3:] = fours.swapaxes(2, 3)
    return panels


def aligned(shape: tuple[int, ...], spare: int = 0) -> np.ndarray:
    """Unset floats that start on a cache line, then `spare` hidden zeros for a last tile to overrun."""
    size = math.prod(shape)
    buffer = np.empty(size + spare + PANEL, np.float32)
    buffer[size:] = 0
    start = -buffer.ctypes.data % 64 // 4
    return buffer[start : start + size].reshape(shape)
