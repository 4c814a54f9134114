"""Where the patches of an image lie, and cutting them out."""

from collections.abc import Callable, Sequence
from itertools import count
from math import isqrt

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from matrec.core.errors import MatrecError
from matrec.patches.settings import Stride

Cutter = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Maps top-left coordinates ``ys, xs`` in one image to its flattened patches."""


def patch_range(shape: Sequence[int], size: int) -> tuple[int, int]:
    """Count the rows and the columns at which a patch fits into an image of this shape."""
    height, width = shape[:2]
    if size > min(height, width):
        raise MatrecError(
            f"A patch of {size} pixels does not fit into an image of {width} x {height}. "
            "Use a smaller patch or larger images."
        )
    return height - size + 1, width - size + 1


def patch_grid(
    shape: Sequence[int], size: int, stride: Stride, max_patches: int
) -> tuple[np.ndarray, np.ndarray]:
    """Lay a regular, centred grid of patches over an image.

    Parameters
    ----------
    shape : (height, width, ...)
    size : side of a patch
    stride : pixels between patches, or a rule for the smallest that gives at most `max_patches`.
        "auto" takes odd strides, so that the patches meet JPEG's blocks at every offset equally often;
        the one across may be 2 more than the one down. "square" takes one stride, odd or even.

    Returns
    -------
    rows, columns : 1-D top-left coordinates, whose product is the grid
    """
    height, width = patch_range(shape, size)
    if isinstance(stride, str):
        choices = (
            ((step, step) if stride == "square" else ((step - 1) | 1, step | 1))
            for step in count(max(1, isqrt(height * width // max_patches)))
        )
        down, across = next(
            (y, x) for y, x in choices if len(range(0, height, y)) * len(range(0, width, x)) <= max_patches
        )
    else:
        down = across = stride
    return _centred(height, down), _centred(width, across)


def _centred(span: int, stride: int) -> np.ndarray:
    return np.arange((span - 1) % stride // 2, span, stride)


def extract_patches(image: np.ndarray, ys: np.ndarray, xs: np.ndarray, size: int) -> np.ndarray:
    """Copy the patches whose top-left corners are at (ys, xs).

    Parameters
    ----------
    image : (height, width) or (height, width, channels)
    ys, xs : coordinates that broadcast together; ``rows[:, None], columns`` is a whole grid

    Returns
    -------
    (patches, size * size * channels), each flattened in row, column, channel order
    """
    channels = image.shape[2] if image.ndim == 3 else 1
    # With the channels folded into the columns, a patch's row is one contiguous copy.
    windows = sliding_window_view(image.reshape(len(image), -1), (size, size * channels))
    return windows[ys, xs * channels].reshape(-1, size * size * channels)


class Windows:
    """The `Cutter` of an image's own pixels."""

    def __init__(self, image: np.ndarray, size: int) -> None:
        self.image, self.size = np.ascontiguousarray(image), size

    def __call__(self, ys: np.ndarray, xs: np.ndarray) -> np.ndarray:
        return extract_patches(self.image, ys, xs, self.size)
