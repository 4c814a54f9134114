"""Matrix products in 8 or 16 bits, of a fixed matrix and one vector for each lane.

Both sides are scaled by their Euclidean length, not only by their largest element. By Cauchy and
Schwarz, a whole dot product of bytes then fits into 16 bits, so AVX2 adds them up without widening, at
four times its float32 rate. Sums may wrap on the way. They are exact, and the same on every CPU.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import register_jitable

from matrec.s3c.cpu.lanes import (
    FLOATS,
    INTEGERS,
    LANES,
    WIDTH,
    address,
    broadcast,
    call,
    intrinsic,
    load,
    spread,
)
from matrec.s3c.fused import OPTIONS

TILE = 8  # rows of the matrix that `multiply` takes at once

_TARGET = vars(config)  # NUMBA_CPU_NAME and NUMBA_CPU_FEATURES let a new CPU stand in for an old one
_FEATURES = get_host_cpu_features() if _TARGET["CPU_FEATURES"] is None else _TARGET["CPU_FEATURES"]
_AVX2 = "+avx2" in _FEATURES or _TARGET["CPU_NAME"] == "haswell"
_BITS = 512 if "+avx512bw" in _FEATURES else 256 if _AVX2 else 128
_VNNI = _BITS == 512 and "+avx512vnni" in _FEATURES


class Matrix(NamedTuple):
    """A matrix rounded to integers, in the order that `multiply` reads them."""

    values: np.ndarray  # (tiles, words, TILE, elements of a 32-bit word)
    starts: np.ndarray  # (rows,) int32, which cancel the 128 that makes a vector's bytes unsigned
    steps: np.ndarray  # (rows,) float32, the value of 1 in each row
    length: np.float32  # that a vector may have before it is rounded
    peak: np.float32  # that an element of a vector may have


def round_matrix(matrix: np.ndarray, kind: type[np.signedinteger]) -> Matrix:
    """Round to int8 or int16. Zeros pad both sides to multiples of TILE."""
    size, peak = np.dtype(kind).itemsize, np.iinfo(kind).max
    matrix = np.pad(matrix.astype(float), [(0, -side % TILE) for side in matrix.shape])
    room = 0.999 * 2 ** (16 * size - 1)  # for a sum, less the error of float32 in measuring a length
    by_length = np.sqrt(np.square(matrix).sum(1) / room)
    steps = np.maximum(by_length, np.abs(matrix).max(1) / (peak // 2)).clip(1e-20)  # a pair must not saturate
    whole = np.rint(matrix / steps[:, None])
    longest = math.sqrt(max(np.square(whole).sum(1).max(), room / 4))
    values = whole.astype(kind).reshape(len(whole) // TILE, TILE, -1, 4 // size).swapaxes(1, 2).copy()
    starts = (-128 * whole.sum(1) % 2**16 * (size == 1)).astype(np.int32)
    length = room / longest - math.sqrt(whole.shape[1]) / 2  # rounding can lengthen a vector by this much
    return Matrix(values, starts, steps.astype(np.float32), np.float32(length), np.float32(peak))


@register_jitable(**OPTIONS)
def round_vectors(vectors: np.ndarray, matrix: Matrix, words: np.ndarray) -> Any:
    """Round (elements, WIDTH) floats into `words`, for products with `matrix`. Return each lane's step."""
    count, each = matrix.values.shape[1], matrix.values.shape[3]
    squares = largest = spread(np.float32(1e-20))
    for i in range(0, count * each, 2):
        a, b = load(vectors, i), load(vectors, i + 1)
        squares, largest = squares + (a * a + b * b), max(largest, max(abs(a), abs(b)))
    step = max(math.sqrt(squares) / matrix.length, largest / matrix.peak)
    factor, values = 1 / step, matrix.values
    for word in range(count):
        _pack(values, vectors, word, factor, words)
    return step


@intrinsic
def _pack(typing: Any, like: Any, vectors: Any, word: Any, factor: Any, words: Any) -> Any:
    bits = like.dtype.bitwidth

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        _, source, index, scale, target = values
        first, packed = builder.mul(index, index.type(32 // bits)), INTEGERS(None)
        for place in range(32 // bits):
            row = address(context, builder, vectors, source, builder.add(first, index.type(place)))
            # Adding 1.5 * 2^23 rounds to a whole number, and leaves it in the lowest bits.
            shift = FLOATS(1.5 * 2**23 + 128 * (bits == 8))
            whole = builder.bitcast(
                builder.fadd(builder.fmul(builder.load(row, align=1), scale), shift), INTEGERS
            )
            part = builder.shl(builder.and_(whole, INTEGERS(2**bits - 1)), INTEGERS(bits * place))
            packed = builder.or_(packed, part)
        builder.store(packed, address(context, builder, words, target, index), align=1)

    return types.none(like, vectors, types.intp, LANES, words), emit


@intrinsic
def multiply(typing: Any, values: Any, starts: Any, tile: Any, words: Any, sums: Any) -> Any:
    """Set `sums`, (TILE, WIDTH) int32, to one tile of a `Matrix` times the rounded vectors."""
    bits, lanes, rows = values.dtype.bitwidth, _BITS // 32, TILE if _BITS == 512 else TILE // 2
    register = ir.VectorType(ir.IntType(32), lanes)  # sums take two for each of `rows`, and stay in them

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        matrix, offsets, vectors, out = (
            context.make_array(signature.args[place])(context, builder, arguments[place])
            for place in (0, 1, 3, 4)
        )
        count, number = builder.extract_value(matrix.shape, 1), arguments[2].type
        top = builder.mul(arguments[2], number(TILE))

        def at(array: Any, kind: ir.Type, *terms: tuple[Any, int]) -> Any:
            pointer = builder.bitcast(array.data, ir.IntType(32).as_pointer())
            for index, stride in terms:
                index = number(index) if isinstance(index, int) else index
                pointer = builder.gep(pointer, [builder.mul(index, number(stride))])
            return builder.bitcast(pointer, kind.as_pointer())

        def everywhere(array: Any, *terms: tuple[Any, int]) -> Any:
            return broadcast(builder, builder.load(at(array, register.element, *terms)), lanes)

        with (
            cgutils.for_range(builder, number(WIDTH // lanes // 2)) as across,
            cgutils.for_range(builder, number(TILE // rows)) as down,
        ):
            left, above = (across.index, 2 * lanes), (down.index, rows)
            held = {
                (row, half): cgutils.alloca_once_value(
                    builder, everywhere(offsets, (top, 1), above, (row, 1))
                )
                for row in range(rows)
                for half in (0, 1)
            }
            with cgutils.for_range(builder, count) as word:
                here = (builder.mul(top, count), 1), (word.index, TILE), above
                for (row, half), place in held.items():
                    data = builder.load(
                        at(vectors, register, (word.index, WIDTH), left, (half, lanes)), align=4
                    )
                    weights = everywhere(matrix, *here, (row, 1))
                    builder.store(_accumulate(builder, bits, builder.load(place), data, weights), place)
            for (row, half), place in held.items():
                found = builder.load(place)
                if bits == 8:  # keep 16 bits, of one sum or of the two that a word holds
                    both = found if _VNNI else builder.add(found, builder.lshr(found, register(16)))
                    found = builder.ashr(builder.shl(both, register(16)), register(16))
                target = at(out, register, (down.index, rows * WIDTH), (row, WIDTH), left, (half, lanes))
                builder.store(found, target, align=4)

    return types.none(values, starts, types.intp, words, sums), emit


def _accumulate(builder: Any, bits: int, sums: Any, data: Any, weights: Any) -> Any:
    """Add the products of neighbouring pairs of elements to sums of twice their width."""
    narrow, wide = (ir.VectorType(ir.IntType(size), _BITS // size) for size in (bits, 2 * bits))
    if _VNNI and bits == 8:
        return call(builder, "llvm.x86.avx512.vpdpbusd.512", sums.type, sums, data, weights)
    if _BITS > 128:
        names = {(256, 8): "avx2.pmadd.ub.sw", (256, 16): "avx2.pmadd.wd"}
        names |= {(512, 8): "avx512.pmaddubs.w.512", (512, 16): "avx512.pmaddw.d.512"}
        operands = (builder.bitcast(operand, narrow) for operand in (data, weights))
        pairs = call(builder, f"llvm.x86.{names[_BITS, bits]}", wide, *operands)
    else:
        a, b, shift = builder.bitcast(data, wide), builder.bitcast(weights, wide), wide(bits)
        lower = builder.lshr if bits == 8 else builder.ashr  # only the data's bytes are unsigned
        low = builder.mul(lower(builder.shl(a, shift), shift), builder.ashr(builder.shl(b, shift), shift))
        pairs = builder.add(low, builder.mul(lower(a, shift), builder.ashr(b, shift)))
    return builder.bitcast(builder.add(builder.bitcast(sums, wide), pairs), sums.type)
