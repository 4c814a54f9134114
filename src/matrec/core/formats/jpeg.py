"""JPEG through libjpeg-turbo, which can decode at a reduced scale and tells when data is missing."""

import re
from collections.abc import Callable

import simplejpeg
from PIL import Image

from matrec.core.formats.common import from_pillow, orientation_of
from matrec.core.formats.picture import Picture, Unusable

Reduction = Callable[[int, int], int]  # from the upright height and width to 1, 2, 4 or 8

MOST_PADDING = 0.05  # of a file; more unread bytes mean that the decoder lost its way
_SCAN, _END = b"\xff\xda", b"\xff\xd9"
_LOST = re.compile("premature end|bad huffman code|bad arithmetic|instead of RST|progression", re.IGNORECASE)


def read_jpeg(data: bytes, header: Image.Image, reduction: Reduction | None) -> Picture:
    orientation, (width, height) = orientation_of(header), header.size
    factor = 1
    if reduction:
        factor = reduction(width, height) if orientation in (5, 6, 7, 8) else reduction(height, width)
    ended = data.endswith(_END) or "progressive" in header.info  # some cameras leave out the end mark
    try:
        pixels = simplejpeg.decode_jpeg(
            data if ended else data + _END,
            "GRAY" if header.mode == "L" else header.mode,
            min_height=-(-height // factor),
            min_width=-(-width // factor),
            min_factor=factor,
        )
    except ValueError as error:
        padding = re.search(r"(\d+) extraneous bytes", str(error))
        if _LOST.search(str(error)) or (padding and _is_too_much(int(padding[1]), data)):
            raise Unusable("part of its picture data is missing or damaged; replace or remove it") from None
        return from_pillow(header)  # a harmless quirk, such as Samsung's scan header or unusual sampling
    if header.mode == "CMYK":
        return from_pillow(header)
    return Picture(pixels, full_size=(height, width)).upright(orientation)


def _is_too_much(unread: int, data: bytes) -> bool:
    return unread > max(64, MOST_PADDING * len(data)) or data.rfind(_END) < data.rfind(_SCAN)
