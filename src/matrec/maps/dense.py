"""What maps ask of a method: `dense(image)`, a list of (h, w, depth) grids that each cover the image."""

from typing import Any

import numpy as np

from matrec.core.images import Image

WINDOW = 256  # pixels that a backbone bound to one input size sees at once


def resizes_input(extractor: Any) -> bool:
    """Whether a grid keeps its size when the image grows, as a ViT's does."""
    small, large = (extractor.dense(np.zeros((side, side, 3), np.uint8)) for side in (32, 64))
    return any(a.shape == b.shape for a, b in zip(small, large, strict=True))


def in_windows(extractor: Any, image: Image) -> list[np.ndarray]:
    """Dense features at one scale, whatever the image's size, from an extractor that resizes its input."""
    height, width = image.shape[:2]
    whole = np.pad(image, [(0, -height % WINDOW), (0, -width % WINDOW), (0, 0)], mode="symmetric")
    rows = [
        [extractor.dense(window.copy()) for window in np.hsplit(row, whole.shape[1] // WINDOW)]
        for row in np.vsplit(whole, len(whole) // WINDOW)
    ]
    levels = (
        np.vstack([np.hstack([maps[k] for maps in row]) for row in rows]) for k in range(len(rows[0][0]))
    )
    return [x[: height * len(x) // len(whole), : width * x.shape[1] // whole.shape[1]] for x in levels]
