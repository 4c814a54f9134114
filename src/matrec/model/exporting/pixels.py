"""The crop and the resizing in ONNX, for an image of any size.

Resizing is a matrix product along each axis, with weights computed from the shape. The Resize operator
would be shorter, but runtimes differ in whether it antialiases.
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import Self

from onnx import TensorProto

from matrec.data.settings import CropSettings
from matrec.model.exporting.graph import FLOAT, INT, Graph, Value


@dataclass
class Pieces:
    """What `data.crop` cuts from a batch of images. The shrinking is left to `square`."""

    g: Graph
    pixels: Value  # (batch * pieces, height, width, 3), with the same piece of each image in a row
    lengths: list[Value]  # height and width, as (1,) integers
    shrunk: list[Value]  # the same, after shrinking to `max_side`

    @classmethod
    def cut(cls, g: Graph, image: Value, crop: CropSettings) -> Self:
        left, top, right, bottom = crop.region
        pixels = _region(g, _region(g, image, 1, top, bottom), 2, left, right)
        if crop.tiles:
            rows = _tiles(g, pixels, 1, crop)
            pixels = g.Concat(*(tile for row in rows for tile in _tiles(g, row, 2, crop)), axis=0)
        lengths = shrunk = [_length(g, pixels, axis) for axis in (1, 2)]
        if crop.max_side and not crop.tiles:
            longest = g.Max(*lengths, [crop.max_side])
            shrunk = [g.Max(_rounded(length * crop.max_side, longest), [1]) for length in lengths]
        return cls(g, pixels, lengths, shrunk)

    def square(self, side: int, share: float = 1.0) -> Value:
        """The middle `share` of each piece, as uint8 (batch * pieces, side, side, 3)."""
        g = self.g
        down, across = (
            _bicubic(g, shrunk, side, share) @ _area(g, length, shrunk)
            for length, shrunk in zip(self.lengths, self.shrunk, strict=True)
        )
        centred = g.Reshape(self.pixels, [0, 0, -1]).to(FLOAT) - 128.0  # which 16-bit floats round less
        rows = down @ centred  # (n, side, width * 3)
        planes = g.Transpose(g.Reshape(rows, [0, 0, -1, 3]), perm=[0, 1, 3, 2])  # (n, side, 3, width)
        values = g.Transpose(planes @ g.Transpose(across), perm=[0, 1, 3, 2])
        return g.Round(g.Clip(values + 128.0, 0.0, 255.0)).to(TensorProto.UINT8)


def _region(g: Graph, pixels: Value, axis: int, start: float, stop: float) -> Value:
    if (start, stop) == (0, 1):
        return pixels
    length = _length(g, pixels, axis)
    first, last = (_share_of(length, share) for share in (start, stop))
    first = g.Min(first, length - 1)
    return g.Slice(pixels, first, g.Max(first + 1, last), [axis])


def _tiles(g: Graph, pixels: Value, axis: int, crop: CropSettings) -> list[Value]:
    length = _length(g, pixels, axis)
    side = g.Max(g.Min(length / crop.tiles, [crop.max_side] if crop.max_side else length), [1])
    starts = (length * (2 * cell + 1) / (2 * crop.tiles) - side / 2 for cell in range(crop.tiles))
    return [g.Slice(pixels, start, start + side, [axis]) for start in starts]


def _area(g: Graph, length: Value, shrunk: Value) -> Value:
    """(shrunk, length): how much of each new pixel each old one covers."""
    new, old = g.Unsqueeze(_count(g, shrunk), [1]) * length, _count(g, length) * shrunk
    overlaps = g.Min(new + length, old + shrunk) - g.Max(new, old)
    return g.Relu(overlaps.to(FLOAT)) / length.to(FLOAT)


def _bicubic(g: Graph, length: Value, side: int, share: float) -> Value:
    """(side, length): Pillow's antialiased cubic filter, over the middle `share` of the pixels."""
    window = g.Max(_share_of(length, share), [1])
    old = _count(g, length) - _share_of(length - window, 0.5)
    inside = g.And(g.GreaterOrEqual(old, 0), g.Less(old, window)).to(FLOAT)
    # Twice the distance between centres, in units of 1 / side of a pixel: whole numbers, so exact.
    gaps = (old * 2 + 1) * side - window * [[2 * new + 1] for new in range(side)]
    x = g.Min(g.Abs(gaps.to(FLOAT)) / (g.Max(window, [side]) * 2).to(FLOAT), 2.0)
    near, far = (x * 1.5 - 2.5) * x * x + 1.0, (x - 1.0) * (x - 2.0) * (x - 2.0) * -0.5
    weights = g.Where(g.Less(x, 1.0), near, far) * inside
    return weights / g.ReduceSum(weights, [1])


def _length(g: Graph, pixels: Value, axis: int) -> Value:
    return g.Gather(g.Shape(pixels), [axis])


def _count(g: Graph, length: Value) -> Value:
    return g.Range(0, g.Squeeze(length, [0]), 1)


def _share_of(length: Value, share: float) -> Value:
    fraction = Fraction(share).limit_denominator(10_000)
    return _rounded(length * fraction.numerator, length.graph.value([fraction.denominator]))


def _rounded(numerator: Value, denominator: Value) -> Value:
    """The quotient, with halves rounded to even. In integers, since a runtime may keep floats in 16 bits."""
    g, whole = numerator.graph, numerator / denominator
    excess = (numerator - whole * denominator) * 2 + g.Mod(whole, 2)
    return whole + g.Greater(excess, denominator).to(INT)
