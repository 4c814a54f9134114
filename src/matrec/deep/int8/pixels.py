"""The kernels that read uint8 pixels."""

from matrec.deep.int8.language import F32, I64, Bytes, Code, Floats, Value, Variable
from matrec.deep.int8.layout import (
    HEADER,
    PANEL,
    PATCH,
    ROWS,
    matrix_bytes,
)
from matrec.deep.int8.tiles import (
    ROUNDER,
    add_product,
    clear,
    low_bytes,
    normalise,
)


def resample(
    code: Code,
    image: Bytes,
    row_bytes: Value,
    side: Value,
    tops: Bytes,
    down: Floats,
    taps_down: Value,
    lefts: Bytes,
    across: Floats,
    taps_across: Value,
    line: Floats,
    out: Bytes,
) -> None:
    """Resize RGB rows of at least 48 bytes to a square: each output is a weighted run of inputs."""
    for y in code.loop(side):
        top = image + (tops.to(I64) + y).load() * row_bytes
        for start in code.loop(row_bytes, 3 * PANEL):
            at = start.minimum(row_bytes - 3 * PANEL)
            totals = [Variable(code.constant(0, lanes=PANEL)) for _ in range(3)]
            for tap in code.loop(taps_down):
                for part, total in enumerate(totals):
                    pixels = (top + tap * row_bytes + at + part * PANEL).load(PANEL).convert("uitofp", F32)
                    total.value = pixels.times_plus((down + y * taps_down + tap).load(), total.value)
            for part, total in enumerate(totals):
                (line + at + part * PANEL).store(total.value)
        for x in code.loop(side):  # a fourth lane rides along, and the next pixel overwrites it
            left, total = line + (lefts.to(I64) + x).load() * 3, Variable(code.constant(0, lanes=4))
            for tap in code.loop(taps_across):
                weight = (across + x * taps_across + tap).load()
                total.value = (left + tap * 3).load(4).times_plus(weight, total.value)
            (out + (y * side + x) * 3).store(low_bytes(total.value.maximum(0).minimum(255) + ROUNDER))


def stem(
    code: Code,
    pixels: Bytes,
    height: Value,
    width: Value,
    channels: Value,
    matrices: Bytes,
    affine: Floats,
    tile: Bytes,
    out: Floats,
) -> None:
    """Pixels are their own codes. A patch's row fills 12 of a panel's 16 inputs; the rest weigh nothing."""
    depth, columns = PATCH * PANEL, width // PATCH
    count = height // PATCH * columns
    for row in code.loop(ROWS):
        (tile.to(F32) + row * 2).store(code.constant(1))
        (tile.to(F32) + row * 2 + 1).store(code.constant(128))
    for first in code.loop(count, ROWS):
        for row in code.loop(ROWS):
            position = (first + row).minimum(count - 1)
            corner = pixels + (position // columns * width + position % columns) * (3 * PATCH)
            for y in range(PATCH):
                for x in range(0, 3 * PATCH, 4):
                    (tile + HEADER + (row + y * ROWS) * PANEL + x).store(
                        (corner + width * (3 * y) + x).load(4)
                    )
        rows = out + first * channels
        clear(code, rows, channels * ROWS)
        for part in range(2):  # the weights, and what rounding them left over
            matrix = matrices + matrix_bytes(channels, depth) * part
            code.run(add_product, tile, matrix, depth, channels, matrix, rows)
        code.run(normalise, rows, ROWS, channels, affine, rows)
