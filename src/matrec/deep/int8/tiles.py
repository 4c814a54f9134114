"""Kernels on one tile: seven positions with all their channels, small enough for the first-level cache."""

from matrec.deep.int8.language import F32, I8, I32, Bytes, Code, Floats, Pointer, Value, Variable
from matrec.deep.int8.layout import HEADER, PANEL, ROWS, WIDTH
from matrec.deep.int8.products import multiply

EPSILON = 1e-6  # of ConvNeXt's layer norms
ROUNDER = 1.5 * 2**23  # added to a float, it leaves the nearest integer in the low bits
# GELU(x) = max(x, 0) - t Phi(-t), with t = |x|. This polynomial is Phi(-t) ** (1 / 4) up to GELU_REACH,
# which puts GELU within 0.0003.
GELU_POLYNOMIAL = (-0.0015483854, 0.022234725, -0.073039511, -0.15555989, 0.83888375)
GELU_REACH = 5


def normalise(code: Code, x: Floats, rows: Value, channels: Value, affine: Floats, out: Floats) -> None:
    """Layer norm. `affine` holds the factors, then the terms. Sums take 16 lanes on every processor."""
    count = channels.convert("sitofp", F32)
    for start in code.loop(rows * channels, channels):
        total, squares = (Variable(code.constant(0, lanes=PANEL)) for _ in range(2))
        for at in code.loop(channels, PANEL):
            total.value += (x + start + at).load(PANEL)
        mean = total.value.reduce(Value.__add__) / count
        for at in code.loop(channels, PANEL):
            centred = (x + start + at).load(PANEL) - mean
            squares.value = centred.times_plus(centred, squares.value)
        scale = code.constant(1) / (squares.value.reduce(Value.__add__) / count + EPSILON).apply("sqrt")
        for at in code.loop(channels, PANEL):
            factors, terms = (affine + at).load(PANEL), (affine + channels + at).load(PANEL)
            (out + start + at).store(
                (((x + start + at).load(PANEL) - mean) * scale).times_plus(factors, terms)
            )


def round_tile(code: Code, x: Floats, depth: Value, tile: Bytes) -> None:
    """Each row as 8-bit codes, with a step and a zero of its own, which no other row or photo affects."""
    lows, highs = ([Variable(code.constant(0, lanes=code.lanes)) for _ in range(ROWS)] for _ in range(2))
    for at in code.loop(depth, code.lanes):
        for row, (low, high) in enumerate(zip(lows, highs, strict=True)):
            values = (x + depth * row + at).load(code.lanes)
            low.value, high.value = low.value.minimum(values), high.value.maximum(values)
    scales = []
    for row, (low, high) in enumerate(zip(lows, highs, strict=True)):
        least = low.value.reduce(Value.minimum)
        step = (high.value.reduce(Value.maximum) - least).times_plus(1 / 254, 1e-20)
        inverse = code.constant(1) / step
        zero = code.constant(0.5) - least * inverse + ROUNDER
        (tile.to(F32) + 2 * row).store(step)
        (tile.to(F32) + 2 * row + 1).store(zero - ROUNDER)
        scales.append((inverse, zero))
    for at in code.loop(depth, PANEL):
        for row, (inverse, zero) in enumerate(scales):
            rounded = (x + depth * row + at).load(PANEL).times_plus(inverse, zero)
            (tile + HEADER + at * ROWS + PANEL * row).store(low_bytes(rounded))


def low_bytes(rounded: Value) -> Value:
    """The integers from 0 to 255 that `ROUNDER` was added to."""
    return rounded.view(I32, rounded.lanes).convert("trunc", I8)


def keep_remainder(code: Code, x: Floats, depth: Value, tile: Bytes) -> None:
    """Subtract from `x` what `round_tile` made of it."""
    for row in code.loop(ROWS):
        step, zero = ((tile.to(F32) + row * 2 + each).load() for each in range(2))
        for at in code.loop(depth, PANEL):
            codes = (tile + HEADER + at * ROWS + row * PANEL).load(PANEL).convert("uitofp", F32)
            place = x + depth * row + at
            place.store(place.load(PANEL) - (codes - zero) * step)


def activate(code: Code, x: Floats, depth: Value) -> None:
    for start in code.loop(depth * ROWS, WIDTH):
        for at in range(0, WIDTH, code.lanes):
            (x + start + at).store(_gelu((x + start + at).load(code.lanes)))


def set_product(
    code: Code, tile: Bytes, matrix: Bytes, depth: Value, outputs: Value, ahead: Bytes, out: Floats
) -> None:
    """out = tile x matrix"""
    multiply(
        code, tile, matrix, depth, outputs, ahead, lambda row, at, x: (out + outputs * row + at).store(x)
    )


def add_product(
    code: Code, tile: Bytes, matrix: Bytes, depth: Value, outputs: Value, ahead: Bytes, out: Floats
) -> None:
    """out += tile x matrix"""

    def add(row: int, column: Value, product: Value) -> None:
        place = out + outputs * row + column
        place.store(place.load(code.lanes) + product)

    multiply(code, tile, matrix, depth, outputs, ahead, add)


def clear(code: Code, floats: Pointer, count: Value) -> None:
    for at in code.loop(count, PANEL):
        (floats + at).store(code.constant(0, lanes=PANEL))


def _gelu(x: Value) -> Value:
    t = x.apply("fabs").minimum(GELU_REACH)
    root = t.like(GELU_POLYNOMIAL[0])
    for coefficient in GELU_POLYNOMIAL[1:]:
        root = root.times_plus(t, coefficient)
    square = root * root
    return (t * -1).times_plus(square * square, x.maximum(0))
