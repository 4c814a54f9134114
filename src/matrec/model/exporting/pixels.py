"""The crop and the resizing in ONNX, for an image of any size.

They round where `data.crop` and the backbones do, since a network notices one grey level on a flat area.
Resizing is a matrix product along each axis, with weights computed from the shape. The Resize operator
would be shorter, but runtimes differ in whether it antialiases.
"""

from fractions import Fraction

from onnx import TensorProto

from matrec.data.settings import CropSettings
from matrec.model.exporting.graph import FLOAT, INT, Graph, Value

LONGEST_SIDE = 16384  # beyond it, an image is averaged down in other steps than `shrink` takes


def pieces(g: Graph, image: Value, crop: CropSettings) -> Value:
    """`load_pieces` of a batch: uint8 (pieces * batch, height, width, 3), all the first pieces first."""
    pixels = region_of(g, image, crop.region)
    if crop.tiles:
        rows = _tiles(g, pixels, 1, crop)
        return g.Concat(*(tile for row in rows for tile in _tiles(g, row, 2, crop)), axis=0)
    return _shrink(g, pixels, crop.max_side) if crop.max_side else pixels


def square(g: Graph, pixels: Value, side: int, share: float = 1.0) -> Value:
    """The middle `share` of each image, as uint8 (n, side, side, 3)."""
    return _resample(g, pixels, *(_bicubic(g, length, side, share) for length in _lengths(g, pixels)))


def scaled(g: Graph, pixels: Value, scale: float) -> Value:
    """Averaged down to `scale` times the size."""
    weights = (_area(g, length, g.Max(_share_of(length, scale), [1])) for length in _lengths(g, pixels))
    return _resample(g, pixels, *weights)


def _shrink(g: Graph, pixels: Value, max_side: int) -> Value:
    longest = g.Max(*_lengths(g, pixels))
    shrunk = [g.Max(_rounded(length * max_side, longest), [1]) for length in _lengths(g, pixels)]
    for _ in range((LONGEST_SIDE // (3 * max_side)).bit_length()):
        height, width = _lengths(g, pixels)
        even = g.Equal(g.Mod(height, 2) + g.Mod(width, 2), 0)
        pixels = g.only_if(g.And(even, g.GreaterOrEqual(g.Max(height, width), 3 * max_side)), _halve, pixels)

    def average(pixels: Value) -> Value:
        pairs = zip(_lengths(g, pixels), shrunk, strict=True)
        return _resample(g, pixels, *(_area(g, length, new) for length, new in pairs))

    return g.only_if(g.Greater(longest, max_side), average, pixels)


def _halve(pixels: Value) -> Value:
    g = pixels.graph
    for axis in 1, 2:
        even, odd = (g.Slice(pixels, [first], [2**30], [axis], [2]).to(FLOAT) for first in (0, 1))
        pixels = even + odd
    return g.Floor(pixels * 0.25 + 0.5).to(TensorProto.UINT8)


def _resample(g: Graph, pixels: Value, down: Value, across: Value) -> Value:
    centred = g.Reshape(pixels, [0, 0, -1]).to(FLOAT) - 128.0  # which 16-bit floats round less
    rows = g.Reshape(down @ centred, [0, 0, -1, 3])
    planes = g.Transpose(rows, perm=[0, 1, 3, 2]) @ g.Transpose(across)  # (n, height, 3, width)
    values = g.Clip(g.Floor(planes + 0.5) + 128.0, 0.0, 255.0).to(TensorProto.UINT8)
    return g.Transpose(values, perm=[0, 1, 3, 2])


def region_of(g: Graph, image: Value, region: tuple[float, float, float, float]) -> Value:
    left, top, right, bottom = region
    return _region(g, _region(g, image, 1, top, bottom), 2, left, right)


def _region(g: Graph, pixels: Value, axis: int, start: float, stop: float) -> Value:
    if (start, stop) == (0, 1):
        return pixels
    length = length_of(g, pixels, axis)
    first, last = (_share_of(length, share) for share in (start, stop))
    first = g.Min(first, length - 1)
    return g.Slice(pixels, first, g.Max(first + 1, last), [axis])


def _tiles(g: Graph, pixels: Value, axis: int, crop: CropSettings) -> list[Value]:
    length = length_of(g, pixels, axis)
    side = g.Max(g.Min(length / crop.tiles, [crop.max_side] if crop.max_side else length), [1])
    starts = (length * (2 * cell + 1) / (2 * crop.tiles) - side / 2 for cell in range(crop.tiles))
    return [g.Slice(pixels, start, start + side, [axis]) for start in starts]


def _area(g: Graph, length: Value, shrunk: Value) -> Value:
    """(shrunk, length): how much of each new pixel each old one covers."""
    new, old = g.Unsqueeze(indices_below(g, shrunk), [1]) * length, indices_below(g, length) * shrunk
    overlaps = g.Min(new + length, old + shrunk) - g.Max(new, old)
    return g.Relu(overlaps.to(FLOAT)) / length.to(FLOAT)


def _bicubic(g: Graph, length: Value, side: int, share: float) -> Value:
    """(side, length): Pillow's antialiased cubic filter, over the middle `share` of the pixels."""
    window = g.Max(_share_of(length, share), [1])
    old = indices_below(g, length) - _share_of(length - window, 0.5)
    inside = g.And(g.GreaterOrEqual(old, 0), g.Less(old, window)).to(FLOAT)
    # Twice the distance between centres, in units of 1 / side of a pixel: whole numbers, so exact.
    gaps = (old * 2 + 1) * side - window * [[2 * new + 1] for new in range(side)]
    x = g.Min(g.Abs(gaps.to(FLOAT)) / (g.Max(window, [side]) * 2).to(FLOAT), 2.0)
    near, far = (x * 1.5 - 2.5) * x * x + 1.0, (x - 1.0) * (x - 2.0) * (x - 2.0) * -0.5
    weights = g.Where(g.Less(x, 1.0), near, far) * inside
    return weights / g.ReduceSum(weights, [1])


def length_of(g: Graph, pixels: Value, axis: int) -> Value:
    return g.Gather(g.Shape(pixels), [axis])


def _lengths(g: Graph, pixels: Value) -> list[Value]:
    """Height and width, as integers of shape (1,)."""
    return [length_of(g, pixels, axis) for axis in (1, 2)]


def indices_below(g: Graph, length: Value) -> Value:
    return g.Range(0, g.Squeeze(length, [0]), 1)


def _share_of(length: Value, share: float) -> Value:
    fraction = Fraction(share).limit_denominator(10_000)
    return _rounded(length * fraction.numerator, length.graph.value([fraction.denominator]))


def _rounded(numerator: Value, denominator: Value) -> Value:
    """The quotient, with halves rounded to even. In integers, since a runtime may keep floats in 16 bits."""
    g, whole = numerator.graph, numerator / denominator
    excess = (numerator - whole * denominator) * 2 + g.Mod(whole, 2)
    return whole + g.Greater(excess, denominator).to(INT)
