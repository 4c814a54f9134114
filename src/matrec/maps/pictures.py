"""A map as pictures: a label image that programs read, and an overlay that people do."""

import colorsys
import io
from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image as Pillow
from PIL import ImageColor

from matrec.core.images import Image, to_grey
from matrec.data.crop import shrink
from matrec.maps.labels import UNLABELLED, Labels, resize_labels

OVERLAY_SIDE = 2048
TINT = 0.45
# Okabe and Ito's colours, which people with any kind of colour vision tell apart.
COLOURS = ("#0072b2", "#f0e442", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#e69f00")


def palette(classes: Sequence[str] | np.ndarray) -> np.ndarray:
    """(256, 3) uint8. A class that is named by its colour in the masks keeps it; UNLABELLED is grey."""
    colours = np.full((256, 3), 128, np.uint8)
    for index, name in enumerate(map(str, classes)):
        if len(name) == 7 and name[0] == "#" and set(name[1:]) <= set("0123456789abcdef"):
            colours[index] = ImageColor.getrgb(name)
        elif index < len(COLOURS):
            colours[index] = ImageColor.getrgb(COLOURS[index])
        else:
            colours[index] = np.multiply(255, colorsys.hsv_to_rgb(index * 0.618, 0.9, 1 - 0.25 * (index % 3)))
    return colours


def label_png(labels: Labels, colours: np.ndarray) -> bytes:
    """Each pixel's value is its class's index. Unlabelled ones are transparent, as in a mask."""
    picture = Pillow.fromarray(labels)
    picture.putpalette(colours.tobytes())
    picture.save(file := io.BytesIO(), "PNG", transparency=UNLABELLED, compress_level=3)
    return file.getvalue()


def tinted(image: Image, labels: Labels, colours: np.ndarray, side: int) -> Image:
    """The tint lies on grey, since the photo's own colours would turn it away from the legend's."""
    grey = to_grey(shrink(image, side))[..., None].repeat(3, axis=2)
    labels = resize_labels(labels, grey.shape)
    picture = cv2.addWeighted(grey, 1 - TINT, colours[labels], TINT, 0)
    return np.where(labels[..., None] == UNLABELLED, grey, picture)


def overlay_png(image: Image, labels: Labels, colours: np.ndarray, legend: dict[int, str]) -> bytes:
    """The tinted photo, with a line of the legend for each entry."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch

    picture = tinted(image, labels, colours, OVERLAY_SIDE)
    canvas = FigureCanvasAgg(figure := Figure(dpi=max(100, max(picture.shape) // 8)))
    patches = [Patch(color=colours[label] / 255) for label in legend]
    drawn = figure.legend(
        patches, legend.values(), loc="upper left", frameon=False, ncols=len(legend) // 21 + 1
    )
    for text in drawn.get_texts():
        text.set_parse_math(False)
    box = drawn.get_window_extent(canvas.get_renderer())
    figure.set_size_inches((box.width + 20) / figure.dpi, (box.height + 20) / figure.dpi)
    canvas.draw()
    key = Pillow.fromarray(np.asarray(canvas.buffer_rgba()))
    sheet = Pillow.new("RGB", (picture.shape[1] + key.width, max(len(picture), key.height)), "white")
    sheet.paste(Pillow.fromarray(picture))
    sheet.paste(key, (picture.shape[1], 0))
    sheet.save(file := io.BytesIO(), "PNG", compress_level=1)
    return file.getvalue()
