"""LabelMe's JSON files as masks."""

import io
import json
import math
from base64 import b64decode
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from matrec.core.errors import MatrecError
from matrec.maps.labels import UNLABELLED
from matrec.maps.masks import Painted, Value

BACKGROUND = "background"  # what lies outside the outlines
IGNORED = "__ignore__"
STROKES = ("line", "linestrip", "point")
STROKE_RADIUS = 2


def read_labelme(path: Path, shape: tuple[int, int]) -> Painted:
    """Later shapes cover earlier ones. A file of lines and points alone leaves the rest unlabelled.

    `shape` is the photo's. Raises MatrecError with the reason alone.
    """
    try:
        content = json.loads(path.read_bytes())
        shapes = content["shapes"]
        check_size((content.get("imageHeight") or shape[0], content.get("imageWidth") or shape[1]), shape)
        names = [str(each["label"]).replace("_background_", BACKGROUND) for each in shapes]
        values = list(dict.fromkeys(name for name in [BACKGROUND, *names] if name != IGNORED))
        if len(values) > UNLABELLED:
            raise MatrecError(f"it has {len(values)} labels, and a map can have {UNLABELLED} classes")
        only_strokes = shapes and all(each.get("shape_type") in STROKES for each in shapes)
        canvas = Image.new("L", shape[::-1], UNLABELLED if only_strokes else 0)
        for name, each in zip(names, shapes, strict=True):
            _draw(ImageDraw.Draw(canvas), each, UNLABELLED if name == IGNORED else values.index(name))
    except MatrecError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, OSError) as error:
        raise MatrecError(f"it is no LabelMe file ({type(error).__name__}: {error})") from None
    return Painted(np.asarray(canvas), list(map(Value, values)))


def check_size(mask: tuple[int, ...], photo: tuple[int, ...]) -> None:
    if mask != photo:
        raise MatrecError(
            f"it is {mask[1]} x {mask[0]} pixels, and its photo {photo[1]} x {photo[0]}; draw it on the "
            "photo at its full size, upright"
        )


def _draw(draw: ImageDraw.ImageDraw, shape: dict[str, Any], value: int) -> None:
    points, kind = [(float(x), float(y)) for x, y in shape["points"]], shape.get("shape_type") or "polygon"
    xs, ys = zip(*points, strict=True)
    if kind in ("polygon", "oriented_rectangle"):
        draw.polygon(points, value)
    elif kind == "rectangle":
        draw.rectangle((min(xs), min(ys), max(xs), max(ys)), value)
    elif kind == "circle":
        draw.circle(points[0], math.dist(*points), value)
    elif kind == "point":
        draw.circle(points[0], STROKE_RADIUS, value)
    elif kind in STROKES:
        draw.line(points, value, 2 * STROKE_RADIUS + 1)
    elif kind == "mask":
        with Image.open(io.BytesIO(b64decode(shape["mask"])), formats=["PNG"]) as patch:
            draw.bitmap(
                (int(min(xs)), int(min(ys))), Image.fromarray(np.asarray(patch.convert("L")) > 0), value
            )
    else:
        raise MatrecError(f"its shape_type {kind!r} is unknown; draw that shape as a polygon")
