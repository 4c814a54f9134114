"""What a head learns from: windows around labelled pixels, turned, zoomed and exposed at random."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from matrec.core.images import Image, Images
from matrec.maps.labels import UNLABELLED, Labels, bands, resize_labels
from matrec.maps.tiling import CELL, padded, rescale

VIEW, CROP = 512, 128  # sides of what the features are computed on, and of what one step sees of it
ZOOM, GAIN, OFFSET = 0.2, 0.4, 30  # the most: of log size, of log contrast, and in grey levels
PLAIN_EXPOSURE = 1 / 3  # of the views, so that classes which differ only in brightness stay apart
UPRIGHT = 1 / 3  # of the views, since up and down can matter, as in layers or landscapes
ANCHORS = 256  # cells remembered for each class of each photo


class Window(NamedTuple):
    photo: int
    image: Image
    mask: Labels


class Windows:
    """Window k depends only on the seed and k, so that any thread can make it.

    Attributes
    ----------
    counts : (classes, photos) labelled pixels
    marks : (classes,) how many separate places are labelled with each class
    unlabelled : the share of the pixels
    """

    def __init__(
        self, images: Images, masks: Sequence[Labels], classes: int, scale: float, seed: int
    ) -> None:
        self.images, self.masks, self.scale, self.seed = images, masks, scale, seed
        self.counts, self.marks = np.zeros((classes, len(masks))), np.zeros(classes, int)
        self.anchors: dict[tuple[int, int], np.ndarray] = {}
        rng = np.random.default_rng(seed)
        for photo, mask in enumerate(masks):
            for label, cells in enumerate(cell_counts(mask, classes)):
                if total := cells.sum():
                    drawn = rng.choice(cells.size, ANCHORS, p=cells.ravel() / total)
                    self.anchors[label, photo] = np.column_stack(np.unravel_index(drawn, cells.shape))
                    self.counts[label, photo] = total
                    self.marks[label] += cv2.connectedComponents((cells > 0).view(np.uint8))[0] - 1
        self.unlabelled = float(1 - self.counts.sum() / sum(mask.size for mask in masks))

    def __getitem__(self, number: int) -> Window:
        rng = np.random.default_rng([self.seed, number])
        label, photo = divmod(
            int(rng.choice(self.counts.size, p=chances(self.counts).ravel())), len(self.masks)
        )
        anchor = (rng.choice(self.anchors[label, photo]) + 0.5) * CELL
        scale = self.scale * np.exp(rng.uniform(-ZOOM, ZOOM))
        side, mask = round(VIEW / scale), self.masks[photo]
        corner = (anchor - side * rng.uniform(0.2, 0.8, 2)).clip(
            0, np.maximum(np.array(mask.shape) - side, 0)
        )
        place = tuple(slice(start, start + side) for start in corner.astype(int))
        image = rescale(self.images[photo][place], scale)[:VIEW, :VIEW]
        shape = [max(1, round(length * scale)) for length in mask[place].shape]
        mask = resize_labels(mask[place], tuple(shape))[:VIEW, :VIEW]
        if rng.random() > PLAIN_EXPOSURE:
            mean, gain = image.mean(), np.exp(rng.uniform(-GAIN, GAIN))
            levels = (np.arange(256) - mean) * gain + mean + rng.uniform(-OFFSET, OFFSET)
            image = levels.round().clip(0, 255).astype(np.uint8)[image]
        mirror, turns = rng.choice([1, -1]), int(rng.integers(4)) * (rng.random() > UPRIGHT)
        image, mask = (padded(np.rot90(array[:, ::mirror], turns), CROP) for array in (image, mask))
        return Window(photo, np.ascontiguousarray(image), np.ascontiguousarray(mask))


def cell_counts(mask: Labels, classes: int) -> np.ndarray:
    """The pixels of each class in each cell of a grid: (classes, rows, columns)."""
    columns, parts = -(-mask.shape[1] // CELL), []
    for rows in bands(mask.shape, CELL):
        ys, xs = np.nonzero(mask[rows] != UNLABELLED)
        shape = classes, -(-(rows.stop - rows.start) // CELL), columns
        places = np.ravel_multi_index((mask[rows][ys, xs], ys // CELL, xs // CELL), shape)
        parts.append(np.bincount(places, minlength=np.prod(shape)).reshape(shape).astype(np.uint16))
    return np.concatenate(parts, axis=1)


def chances(counts: np.ndarray) -> np.ndarray:
    """From counts (classes, places) to probabilities: half by area, half equally for each class."""
    totals = counts.sum(axis=1, keepdims=True)
    return (counts / totals.sum() + counts / np.maximum(totals, 1) / np.count_nonzero(totals)) / 2
