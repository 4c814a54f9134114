"""The pictures of a report, as the bytes of their files."""

import io
from typing import Any

import numpy as np
from PIL import Image, ImageDraw
from PIL.PngImagePlugin import PngInfo

SIGNATURE = b"Software\0matrec"  # near the start of each file of filters

_PANEL, _MOST_PANELS = 300, 4  # of the overview of filters, which git tracks


def jpeg(image: np.ndarray, side: int) -> bytes:
    """A whole photo, shrunk to a longest side of `side`."""
    picture = Image.fromarray(image)
    picture.thumbnail((side, side), Image.Resampling.HAMMING)
    return _encode(picture, "JPEG", quality=72, optimize=True)


def filters(picture: np.ndarray) -> bytes:
    """One row's filters, pixel for pixel."""
    info = PngInfo()
    info.add(b"tEXt", SIGNATURE)
    return _encode(Image.fromarray(picture), "PNG", pnginfo=info, compress_level=3)


def filter_overview(pictures: dict[str, np.ndarray], dataset: str) -> bytes:
    """The top left corner of the filters of the first few rows that have some, side by side."""
    corners = {name: pictures[name][:_PANEL, :_PANEL] for name in list(pictures)[:_MOST_PANELS]}
    height = max((len(corner) for corner in corners.values()), default=0)
    sheet = Image.new("RGB", (max(len(corners), 1) * (_PANEL + 8), height + 20), "white")
    draw = ImageDraw.Draw(sheet)
    for index, (name, corner) in enumerate(corners.items()):
        draw.text((index * (_PANEL + 8), 4), f"{name} on {dataset}", "black")
        sheet.paste(Image.fromarray(corner), (index * (_PANEL + 8), 20))
    if not corners:
        draw.text((0, 4), "None of these methods learns filters.", "black")
    return _encode(sheet.quantize(method=Image.Quantize.MAXCOVERAGE), "PNG")


def _encode(image: Image.Image, kind: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()
