"""ConvNeXt's layers with rounded weights, as they are saved, and how each calls its kernels.

`add_to` returns the map, float32 of shape (height, width, channels), that the program will fill. Shapes are
checked before a kernel sees them, because the arrays may come from a file.
"""

from functools import cached_property

import numpy as np

from matrec.core.errors import MatrecError
from matrec.core.settings import settings
from matrec.core.storage import Storable
from matrec.deep.int8.layout import BAND, CHUNK, PANEL, PATCH, ROWS, WIDTH, WINDOW, aligned, pack, tile_bytes
from matrec.deep.int8.machine import Program


@settings
class Matrices(Storable):
    """Linear maps whose weights are `codes * steps`."""

    codes: np.ndarray  # int8 (count, outputs, inputs)
    steps: np.ndarray  # (count, outputs)
    biases: np.ndarray  # (count, outputs)

    def weights(self) -> np.ndarray:
        return self.codes * self.steps[..., None]

    def packed(self, count: int, outputs: int, inputs: int) -> np.ndarray:
        _require(self.codes.shape == (count, outputs, inputs) and self.codes.dtype == np.int8)
        _require(outputs > 0 and outputs % WIDTH == 0)
        return self._packed

    @cached_property
    def _packed(self) -> np.ndarray:
        return pack(self.codes, self.steps, self.biases)


@settings
class Stem(Storable):
    matrices: Matrices  # coarse and fine weights of pixels less 128
    affine: np.ndarray  # (2, channels): the layer norm's factors and terms

    def add_to(self, program: Program, pixels: np.ndarray) -> np.ndarray:
        (height, width, colours), channels = pixels.shape, self.affine.shape[1]
        _require(colours == 3)
        out = _new_map(height // PATCH, width // PATCH, channels)
        matrices, tile = (
            self.matrices.packed(2, channels, PATCH * PANEL),
            aligned((tile_bytes(PATCH * PANEL),)),
        )
        pixels = np.ascontiguousarray(pixels, np.uint8)
        program.add(
            "stem", pixels, height, width, channels, matrices, _affine(self.affine, channels), tile, out
        )
        return out


@settings
class Downsample(Storable):
    affine: np.ndarray  # (2, inputs)
    matrices: Matrices  # one for each corner of a 2 x 2 patch

    def add_to(self, program: Program, x: np.ndarray) -> np.ndarray:
        (height, width, channels), outputs = x.shape, self.matrices.codes.shape[1]
        out, matrices = _new_map(height // 2, width // 2, outputs), self.matrices.packed(4, outputs, channels)
        program.add(
            "downsample",
            x,
            *x.shape,
            outputs,
            _affine(self.affine, channels),
            matrices,
            _work(program, channels),
            out,
        )
        return out


@settings
class Block(Storable):
    filters: np.ndarray  # (channels / 16, 50, 16): the depthwise taps, then the bias
    affine: np.ndarray  # (2, channels)
    first: Matrices  # one for each chunk of hidden units
    second: Matrices  # likewise
    passes: int  # of 8 bits each, over the activations; each adds the matrices' biases

    def add_to(self, program: Program, x: np.ndarray) -> np.ndarray:
        """Overwrites `x`, which another layer made."""
        height, width, channels = x.shape
        _require(self.passes in (1, 2))
        chunks = 4 * channels // CHUNK
        matrices = self.first.packed(chunks, CHUNK, channels), self.second.packed(chunks, channels, CHUNK)
        y, affine = convolve(program, x, self._filters), _affine(self.affine, channels)
        program.add(
            "perceptron",
            y,
            height * width,
            channels,
            affine,
            *matrices,
            self.passes,
            _work(program, channels),
            x,
        )
        return x

    @cached_property
    def _filters(self) -> np.ndarray:
        filters = aligned(self.filters.shape)
        filters[:] = self.filters
        return filters


Stages = list[list[Stem | Downsample | Block]]


def convolve(program: Program, x: np.ndarray, filters: np.ndarray) -> np.ndarray:
    height, width, channels = x.shape
    _require(filters.shape == (channels // PANEL, WINDOW**2 + 1, PANEL) and filters.dtype == np.float32)
    out = program.scratch("convolved", x.shape, spare=ROWS * channels)
    plane = program.scratch("plane", (height, width + ROWS + WINDOW, PANEL))
    program.add("depthwise", x, *x.shape, filters, plane, out)
    return out


def _new_map(height: int, width: int, channels: int) -> np.ndarray:
    return aligned((height, width, channels), spare=ROWS * channels)


def _work(program: Program, channels: int) -> np.ndarray:
    """Room for a tile of floats, and two passes' codes of a band and of one more tile."""
    widest = max(channels, CHUNK)
    return program.scratch("work", (ROWS * widest + 2 * (BAND + 1) * tile_bytes(widest) // 4,))


def _affine(affine: np.ndarray, channels: int) -> np.ndarray:
    _require(affine.shape == (2, channels))
    return np.ascontiguousarray(affine, np.float32)


def _require(condition: bool) -> None:
    if not condition:
        raise MatrecError("The layers of this backbone do not fit together. Train the model again.")
