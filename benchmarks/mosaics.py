"""Made-up inputs with known answers for the map benchmarks: strokes from masks, and mosaics from photos."""

import cv2
import numpy as np

from matrec.core.images import Image
from matrec.maps.labels import UNLABELLED, Labels

STROKE_LENGTH, BRUSH = 60, 2  # OpenCV draws a thickness of 2 three pixels wide


def strokes(mask: Labels, rng: np.random.Generator, share: float = 0.01) -> Labels:
    """`share` of the pixels, split equally among the classes, and at most half of any class.

    A stroke starts anywhere in its class, wanders, and ends at the class's border if not before.
    """
    painted, classes = np.full_like(mask, UNLABELLED), np.unique(mask)
    for label in classes:
        inside, canvas = mask == label, np.zeros_like(mask)
        places = np.argwhere(inside)
        while np.count_nonzero(canvas[inside]) < min(share * mask.size / len(classes), len(places) / 2):
            angles = rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.1, STROKE_LENGTH).cumsum()
            moves = np.vstack([(0, 0), np.column_stack([np.sin(angles), np.cos(angles)])])
            path = (rng.choice(places) + moves.cumsum(0)).round().clip(0, np.array(mask.shape) - 1)
            path = path.astype(np.int32)
            path = path[np.logical_and.accumulate(inside[tuple(path.T)])]
            cv2.polylines(canvas, [np.vstack([path, path[-1]])[:, ::-1].copy()], False, 1, BRUSH)
        painted[inside & (canvas > 0)] = label
    return painted


def mosaic(photos: list[Image], rng: np.random.Generator, side: int = 384) -> tuple[Image, np.ndarray]:
    """Four photos at their own scale, mirrored where they run out, and which of them each pixel shows."""
    centres = side * (np.array([(1, 1), (1, 3), (3, 1), (3, 3)]) / 4 + rng.uniform(-0.15, 0.15, (4, 2)))
    bend = cv2.resize(rng.normal(0, side / 16, (5, 5, 2)), (side, side), interpolation=cv2.INTER_CUBIC)
    places = np.dstack(np.indices((side, side)))
    owner = np.square((places + bend)[:, :, None] - centres).sum(3).argmin(2)
    image = np.empty((side, side, 3), np.uint8)
    for number, (photo, centre) in enumerate(zip(photos, centres, strict=True)):
        offset = side + np.array(photo.shape[:2]) // 2 - centre.astype(int)
        wide = np.pad(photo, [(side, side), (side, side), (0, 0)], mode="symmetric")
        image[owner == number] = wide[tuple((places[owner == number] + offset).T)]
    return image, owner
