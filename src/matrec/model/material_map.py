"""A picture of the materials across one photo, from sliding windows."""

from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from matrec.core.files import atomic
from matrec.core.images import Image, LazyImages, to_grey
from matrec.data.crop import load_pieces, shrink
from matrec.data.settings import CropSettings
from matrec.model.model import UNKNOWN, Model

SMALLEST_WINDOW = 96
MOST_WINDOWS_ACROSS = 16
PICTURE_SIDE = 1024


def label_windows(
    model: Model, photo: Path | Image, threshold: float | None = None
) -> tuple[Image, np.ndarray]:
    """The photo at the scale that the model knows, and a (rows, columns) grid of labels that covers it."""
    crop = CropSettings(**model.crop)
    whole = CropSettings(max_side=0 if crop.tiles else crop.max_side, region=crop.region)
    [image] = load_pieces(photo, whole, model.levels)
    short_side = min(image.shape[:2])
    window = min(short_side, (crop.tiles and crop.max_side) or max(SMALLEST_WINDOW, short_side // 3))
    tops, lefts = (_window_starts(side, window) for side in image.shape[:2])
    corners = [(top, left) for top in tops for left in lefts]
    windows = LazyImages(lambda at: image[at[0] : at[0] + window, at[1] : at[1] + window].copy(), corners)
    labels = model.label_features(model.extractor.transform(windows), threshold).labels
    return image, labels.reshape(len(tops), len(lefts))


def write_map(model: Model, photo: Path, out: Path, threshold: float | None = None) -> None:
    """Write the photo beside itself tinted by material, with a legend, as a PNG."""
    image, labels = label_windows(model, photo, threshold)
    picture = shrink(image, PICTURE_SIDE)
    height, width = picture.shape[:2]
    colours = _palette(model.classes_)
    figure = Figure(figsize=(11, np.clip(4.6 * height / width, 2, 8)), layout="constrained")
    # The tint lies on grey, since the photo's own colours would turn it away from the legend's.
    for axes, shown in zip(figure.subplots(1, 2), (picture, to_grey(picture)), strict=True):
        axes.imshow(shown, cmap="gray", vmin=0, vmax=255)
        axes.set_axis_off()
    tint = np.array([[colours[label] for label in row] for row in labels])
    figure.axes[1].imshow(tint, alpha=0.55, extent=(-0.5, width - 0.5, height - 0.5, -0.5))
    names, counts = np.unique(labels, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    texts = [f"{counts[i] / labels.size:.0%}  {names[i]}" for i in order]
    legend = figure.legend([Patch(color=colours[names[i]]) for i in order], texts, loc="outside right center")
    for text in legend.get_texts():
        text.set_parse_math(False)
    with atomic(out) as draft:
        figure.savefig(draft, format="png", dpi=120)


def _window_starts(side: int, window: int) -> np.ndarray:
    """Windows centred on equal cells, and shifted inwards at the edges."""
    cells = min(MOST_WINDOWS_ACROSS, max(1, round(2 * side / window)))
    centres = (np.arange(cells) + 0.5) * side / cells
    return np.clip(centres - window / 2, 0, side - window).astype(int)


def _palette(classes: np.ndarray) -> dict[str, tuple[float, float, float]]:
    shades = colormaps["tab10" if len(classes) <= 10 else "turbo"].resampled(max(len(classes), 10))
    return {UNKNOWN: (0.0, 0.0, 0.0)} | {name: shades(index)[:3] for index, name in enumerate(classes)}
