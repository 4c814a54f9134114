"""`Unrolled` from raw patches to pooled codes in one compiled loop, 32 patches at a time."""

import inspect
import math
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from matrec.core.jit import compiled
from matrec.patches.whitening import CONTRAST_FLOOR, Whitening
from matrec.s3c import fused, unrolled
from matrec.s3c.coding import Pooling
from matrec.s3c.cpu import lanes, products
from matrec.s3c.cpu.lanes import WIDTH, load, spread, store, total
from matrec.s3c.cpu.products import TILE, Matrix, multiply, round_matrix, round_vectors
from matrec.s3c.fused import OPTIONS, column

SEGMENT = 320  # most units whose code is rounded as one vector; in a longer one, the faint units would vanish

_first_update, _later_update = unrolled.first_step.update, unrolled.later_step.update
_ZERO, _ONE = np.float32(0), np.float32(1)


class _Weights(NamedTuple):
    whitening: Matrix
    shift: np.ndarray  # (rank,)
    analysis: Matrix
    synthesis: Matrix
    tables: np.ndarray  # (steps, 8, units)


class _Block(NamedTuple):
    """Working memory. Each array is (features, WIDTH)."""

    raw: np.ndarray
    pixels: np.ndarray
    v: np.ndarray
    residual: np.ndarray
    h: np.ndarray
    s: np.ndarray
    code: np.ndarray
    words: np.ndarray
    sums: np.ndarray


class IntegerEncoder:
    """The fast encoder, with its whitening in 16 bits and its other products in 8.

    Parameters
    ----------
    W : (rank, units), the filters in the whitening's leading axes
    tables : (steps, 8, units), those of `Unrolled`
    """

    def __init__(self, whitening: Whitening, W: np.ndarray, tables: np.ndarray) -> None:
        (rank, self.units), (matrix, shift) = W.shape, whitening.projection(len(W))
        segments = -(-self.units // SEGMENT)
        spare_rank, spare_units = -rank % TILE, -self.units % (segments * TILE)
        W = np.pad(W, [(0, spare_rank), (0, spare_units)])
        self.weights = _Weights(
            round_matrix(matrix.T, np.int16),
            np.pad(shift, (0, spare_rank)),
            round_matrix(W.T, np.int8),
            round_matrix(np.vstack(np.hsplit(W, segments)), np.int8),
            np.pad(tables, [(0, 0), (0, 0), (0, spare_units)]),
        )

    def sums(self, patches: np.ndarray, weights: np.ndarray, pooling: Pooling) -> np.ndarray:
        padded = np.pad(weights, [(0, -len(weights) % WIDTH), (0, 0)])
        blocks = padded.reshape(-1, WIDTH, weights.shape[1]).swapaxes(1, 2).copy()
        out = np.zeros((1 + pooling.signs, weights.shape[1], self.units), np.float32)
        _pool(patches, self.weights, self._block(patches), blocks, out)
        return out

    def spikes(self, patches: np.ndarray) -> np.ndarray:
        block, out = self._block(patches), np.empty((len(patches), self.units), np.float32)
        for start in range(0, len(patches), WIDTH):
            _infer(patches[start : start + WIDTH], self.weights, block)
            out[start : start + WIDTH] = block.h[: self.units, : len(patches) - start].T
        return out

    def _block(self, patches: np.ndarray) -> _Block:
        pixels, rank, units = patches.shape[1] + TILE, len(self.weights.shift), self.weights.tables.shape[2]
        floats = [_zeros(rows, np.float32) for rows in (pixels, rank, rank, units, units, units)]
        integers = [_zeros(rows, np.int32) for rows in (max(pixels, units), TILE)]
        return _Block(_zeros(pixels, np.uint8), *floats, *integers)


def _zeros(rows: int, kind: type[np.number]) -> np.ndarray:
    """(rows, WIDTH) zeros that start on a cache line."""
    size = rows * WIDTH * np.dtype(kind).itemsize
    memory = np.zeros(size + 64, np.uint8)
    return memory[-memory.ctypes.data % 64 :][:size].view(kind).reshape(rows, WIDTH)


@register_jitable(**OPTIONS)
def _apply(matrix: Matrix, vectors: np.ndarray, out: np.ndarray, block: _Block) -> None:
    """``out = matrix @ vectors``. A matrix with more rows than `out` stacks segments of its columns."""
    _, words, _, each = matrix.values.shape
    tiles, sums = len(out) // TILE, block.sums
    for segment in range(len(matrix.values) // tiles):
        step = round_vectors(vectors[segment * words * each :], matrix, block.words)
        for tile in range(tiles):
            multiply(matrix.values, matrix.starts, segment * tiles + tile, block.words, sums)
            for row in range(TILE):
                i = tile * TILE + row
                part = load(sums, row) * (step * matrix.steps[segment * len(out) + i])
                store(out, i, load(out, i) + part if segment else part)


@register_jitable(**OPTIONS)
def _whiten(patches: np.ndarray, weights: _Weights, block: _Block) -> None:
    raw, pixels, size = block.raw, block.pixels, patches.shape[1]
    for lane in range(len(patches)):
        for i in range(size):
            raw[i, lane] = patches[lane, i]
    mean = variance = spread(_ZERO)
    for i in range(size):
        mean = mean + load(raw, i)
    mean = mean / size
    for i in range(size):
        centred = load(raw, i) - mean
        variance = variance + centred * centred
        store(pixels, i, centred)
    _apply(weights.whitening, pixels, block.v, block)
    factor = 1 / math.sqrt(variance / size + CONTRAST_FLOOR)
    for i in range(len(block.v)):
        store(block.v, i, load(block.v, i) * factor + weights.shift[i])


@register_jitable(**OPTIONS)
def _explain(synthesis: Matrix, block: _Block) -> Any:
    """Set the residual of the code, shrunk to its best fit, and return the share that is left of it."""
    v, residual = block.v, block.residual
    _apply(synthesis, block.code, residual, block)
    overlap, energy = spread(_ZERO), spread(np.float32(unrolled.LEAST_ENERGY))
    for i in range(len(v)):
        guess = load(residual, i)
        overlap, energy = overlap + guess * load(v, i), energy + guess * guess
    share = min(max(overlap / energy, _ZERO), _ONE)
    for i in range(len(v)):
        store(residual, i, load(v, i) - share * load(residual, i))
    return share


def _compile() -> tuple[Any, Any]:
    # numba keys its cache by this file and the closure, not by the files of what a function calls.
    sources = "".join(map(inspect.getsource, (fused, lanes, products, unrolled))) + str(CONTRAST_FLOOR)

    @compiled(**OPTIONS)
    def infer(patches: np.ndarray, weights: _Weights, block: _Block) -> None:
        """Set `block.h` and `block.s` for at most WIDTH patches."""
        _ = sources
        _whiten(patches, weights, block)
        analysis, h, s, code, sums = weights.analysis, block.h, block.s, block.code, block.sums
        for number in range(len(weights.tables)):
            table = weights.tables[number]
            share = _explain(weights.synthesis, block) if number else spread(_ZERO)
            step = round_vectors(block.residual if number else block.v, analysis, block.words)
            for tile in range(len(analysis.values)):
                multiply(analysis.values, analysis.starts, tile, block.words, sums)
                for row in range(TILE):
                    i = tile * TILE + row
                    field, constants = load(sums, row) * (step * analysis.steps[i]), column(table, i)
                    if number:
                        spike, slab, product = _later_update(field, share * load(h, i), load(s, i), constants)
                    else:
                        spike, slab, product = _first_update(field, field, field, constants)
                    store(h, i, spike)
                    store(s, i, slab)
                    store(code, i, product)

    @compiled(**OPTIONS)
    def pool(
        patches: np.ndarray, weights: _Weights, block: _Block, bands: np.ndarray, out: np.ndarray
    ) -> None:
        _ = sources
        for number in range(len(bands)):
            shares = bands[number]
            _infer(patches[number * WIDTH : (number + 1) * WIDTH], weights, block)
            for band in range(len(shares)):
                share = load(shares, band)
                for i in range(out.shape[2]):
                    weighted = share * load(block.h, i)
                    out[0, band, i] += total(weighted)
                    if len(out) > 1:
                        out[1, band, i] += total(math.copysign(weighted, load(block.s, i)))

    return infer, pool


_infer, _pool = _compile()
