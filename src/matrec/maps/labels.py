"""Label images: a class's index for each pixel, in one byte."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

Labels = NDArray[np.uint8]  # (height, width)

UNLABELLED = 255  # so there are at most 255 classes
BAND_PIXELS = 1 << 20


def bands(shape: tuple[int, ...], multiple: int = 1) -> Iterator[slice]:
    """Runs of rows that cover an image, so that work on a large one needs no large temporary array."""
    rows = multiple * max(1, BAND_PIXELS // (shape[1] * multiple))
    return (slice(top, min(top + rows, shape[0])) for top in range(0, shape[0], rows))


def count_labels(labels: Labels) -> np.ndarray:
    """How many pixels have each of the 256 values."""
    return np.sum([np.bincount(labels[rows].ravel(), minlength=256) for rows in bands(labels.shape)], axis=0)


def confusion(truth: Labels, predicted: Labels, classes: int) -> np.ndarray:
    """Pixel counts of shape (true class, predicted class or last none), without unlabelled pixels."""
    counts = np.zeros(256 * 256, np.int64)
    for rows in bands(truth.shape):
        pairs = truth[rows].astype(np.uint16) << 8 | predicted[rows]
        counts += np.bincount(pairs.ravel(), minlength=len(counts))
    return counts.reshape(256, 256)[:classes, [*range(classes), UNLABELLED]]


def enlarge(labels: Labels, shape: tuple[int, ...]) -> Labels:
    """Labels at the photo's size. Each class's share is interpolated, so that borders have no stairs."""
    if labels.shape[0] >= shape[0] and labels.shape[1] >= shape[1]:
        return labels if labels.shape == shape[:2] else resize_labels(labels, shape)
    enlarged = np.empty(shape[:2], np.uint8)
    down = labels.shape[0] / shape[0]
    for rows in bands(shape):
        places = ((np.arange(rows.start, rows.stop) + 0.5) * down - 0.5).clip(0, len(labels) - 1)
        first = max(0, int(places[0]) - 1)
        part, places = labels[first : int(places[-1]) + 3], places - first
        above, below = places.astype(int), np.ceil(places).astype(int)
        share_below = (places - above).astype(np.float32)[:, None]
        best = np.zeros((len(places), shape[1]), np.float32)
        for label in np.flatnonzero(count_labels(part)):
            share = cv2.GaussianBlur((part == label).astype(np.float32), (3, 3), 0.5)
            share = share[above] + share_below * (share[below] - share[above])
            share = cv2.resize(share, (shape[1], len(places)), interpolation=cv2.INTER_LINEAR)
            enlarged[rows][share > best] = label
            np.maximum(best, share, out=best)
    return enlarged


def resize_labels(labels: Labels, shape: tuple[int, ...]) -> Labels:
    """The nearest pixel's label, at any size."""
    rows, columns = (
        (2 * np.arange(new) + 1) * old // (2 * new) for old, new in zip(labels.shape, shape[:2], strict=True)
    )
    return labels[rows[:, None], columns]
