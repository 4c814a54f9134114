"""ConvNeXt's layers, on maps of float32 with the channels last.

They work in whole tiles, so every map needs `ROWS` spare positions after its end.
"""

from collections.abc import Callable

from matrec.deep.int8.language import F32, I8, I64, Bytes, Code, Floats, Pointer, Value, Variable
from matrec.deep.int8.layout import (
    ARGUMENTS,
    BAND,
    CHUNK,
    HEADER,
    PANEL,
    PATCH,
    ROWS,
    WINDOW,
    matrix_bytes,
    tile_bytes,
)
from matrec.deep.int8.tiles import (
    ROUNDER,
    activate,
    add_product,
    keep_remainder,
    low_bytes,
    normalise,
    round_tile,
    set_product,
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
        _clear(code, rows, channels * ROWS)
        for part in range(2):  # the weights, and what rounding them left over
            matrix = matrices + matrix_bytes(channels, depth) * part
            code.run(add_product, tile, matrix, depth, channels, matrix, rows)
        code.run(normalise, rows, ROWS, channels, affine, rows)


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
    _clear(code, plane, pitch * height)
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
    _clear(code, out, count * outputs)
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


def _clear(code: Code, floats: Pointer, count: Value) -> None:
    for at in code.loop(count, PANEL):
        (floats + at).store(code.constant(0, lanes=PANEL))


KERNELS: tuple[Callable[..., None], ...] = (resample, stem, depthwise, perceptron, downsample, replay)
