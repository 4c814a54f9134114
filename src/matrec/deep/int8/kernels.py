"""ConvNeXt's layers, on maps of float32 with the channels last.

They work in whole tiles, so every map needs `ROWS` spare positions after its end.
"""

from collections.abc import Callable

from matrec.deep.int8.language import I8, I64, Bytes, Code, Floats, Pointer, Value, Variable
from matrec.deep.int8.layout import (
    ARGUMENTS,
    BAND,
    CHUNK,
    PANEL,
    ROWS,
    WINDOW,
    matrix_bytes,
    tile_bytes,
)
from matrec.deep.int8.pixels import resample, stem
from matrec.deep.int8.tiles import (
    activate,
    add_product,
    clear,
    keep_remainder,
    normalise,
    round_tile,
    set_product,
)


def depthwise(
    code: Code,
    x: Floats,
    height: Value,
    width: Value,
    channels: Value,
    filters: Floats,
    plane: Floats,
    out: Floats,
) -> None:
    """`filters` has shape (channels / 16, 50, 16): the taps, then the bias."""
    margin, lanes = WINDOW // 2, code.lanes
    pitch = (width + ROWS + WINDOW) * PANEL
    clear(code, plane, pitch * height)
    for channel in code.loop(channels, PANEL):
        for y in code.loop(height):  # 16 channels side by side, between margins of zeros
            for at in code.loop(width):
                source = x + (y * width + at) * channels + channel
                (plane + y * pitch + (at + margin) * PANEL).store(source.load(PANEL))
        for y in code.loop(height):
            for left in code.loop(width, ROWS):
                for lane in code.loop(PANEL, lanes):
                    taps = filters + channel * (WINDOW**2 + 1) + lane
                    totals = [Variable((taps + WINDOW**2 * PANEL).load(lanes)) for _ in range(ROWS)]
                    for source_y in code.loop(
                        (y + margin + 1).minimum(height), start=(y - margin).maximum(0)
                    ):
                        line = plane + source_y * pitch + left * PANEL + lane
                        _convolve_line(line, taps + (source_y - y + margin) * (WINDOW * PANEL), totals)
                    for right, total in enumerate(totals):  # the next row overwrites any overrun
                        (out + (y * width + left + right) * channels + channel + lane).store(total.value)


def perceptron(
    code: Code,
    y: Floats,
    count: Value,
    channels: Value,
    affine: Floats,
    first: Bytes,
    second: Bytes,
    passes: Value,
    work: Floats,
    x: Floats,
) -> None:
    """x += second(GELU(first(norm(y)))). The hidden units exist only for one tile and chunk at a time.

    Each pass after the first multiplies what rounding the activations left over, and adds the biases again.
    """
    hidden = work.to(I8) + channels.maximum(CHUNK) * (4 * ROWS)
    tiles, pitch = hidden + passes * tile_bytes(CHUNK), tile_bytes(channels)
    sizes = matrix_bytes(code.index(CHUNK), channels), matrix_bytes(channels, CHUNK)

    def round_in_passes(depth: Value, codes: Pointer) -> None:
        code.run(round_tile, work, depth, codes)
        for done in code.loop(passes - 1):
            code.run(keep_remainder, work, depth, codes + done * tile_bytes(depth))
            code.run(round_tile, work, depth, codes + (done + 1) * tile_bytes(depth))

    for start in code.loop(count, BAND * ROWS):
        band = ((count - start + ROWS - 1) // ROWS).minimum(BAND)
        for tile in code.loop(band):
            code.run(normalise, y + (start + tile * ROWS) * channels, ROWS, channels, affine, work)
            round_in_passes(channels, tiles + tile * passes * pitch)
        for chunk in code.loop(channels * 4 // CHUNK):
            up, down = first + chunk * sizes[0], second + chunk * sizes[1]
            for tile in code.loop(band):
                codes, out = tiles + tile * passes * pitch, x + (start + tile * ROWS) * channels
                upward = up, channels, CHUNK, _ahead(up, sizes[0], tile), work
                downward = down, CHUNK, channels, _ahead(down, sizes[1], tile), out
                code.run(set_product, codes, *upward)
                for each in code.loop(passes, start=1):
                    code.run(add_product, codes + each * pitch, *upward)
                code.run(activate, work, CHUNK)
                round_in_passes(code.index(CHUNK), hidden)
                for each in code.loop(passes):
                    code.run(add_product, hidden + each * tile_bytes(CHUNK), *downward)


def downsample(
    code: Code,
    x: Floats,
    height: Value,
    width: Value,
    channels: Value,
    outputs: Value,
    affine: Floats,
    matrices: Bytes,
    work: Floats,
    out: Floats,
) -> None:
    """Layer norm and a 2 x 2 convolution of stride 2, with one matrix for each corner."""
    codes, size = (work + channels * ROWS).to(I8), matrix_bytes(outputs, channels)
    columns = width // 2
    count = height // 2 * columns
    clear(code, out, count * outputs)
    for corner in code.loop(4):
        matrix = matrices + corner * size
        for first in code.loop(count, ROWS):
            for row in code.loop(ROWS):
                at = (first + row).minimum(count - 1)
                position = (at // columns * 2 + corner // 2) * width + at % columns * 2 + corner % 2
                code.run(normalise, x + position * channels, 1, channels, affine, work + row * channels)
            code.run(round_tile, work, channels, codes)
            ahead = _ahead(matrix, size, first // ROWS)
            code.run(add_product, codes, matrix, channels, outputs, ahead, out + first * outputs)


def replay(code: Code, table: Bytes, calls: Value) -> None:
    """Each row of the table is a kernel's address and its arguments."""
    for start in code.loop(calls * (1 + ARGUMENTS), 1 + ARGUMENTS):
        code.call_address(*((table.to(I64) + start + each).load() for each in range(1 + ARGUMENTS)))


def _ahead(matrix: Pointer, size: Value, tile: Value) -> Pointer:
    """The first four tiles each fetch a quarter of the next matrix."""
    return matrix + size + size // 4 * tile.minimum(3)


def _convolve_line(line: Pointer, taps: Pointer, totals: list[Variable]) -> None:
    lanes = line.code.lanes
    weights = [(taps + tap * PANEL).load(lanes) for tap in range(WINDOW)]
    for at in range(ROWS + WINDOW - 1):
        inputs = (line + at * PANEL).load(lanes)
        for position, total in enumerate(totals):
            if 0 <= at - position < WINDOW:
                total.value = inputs.times_plus(weights[at - position], total.value)


KERNELS: tuple[Callable[..., None], ...] = (resample, stem, depthwise, perceptron, downsample, replay)
