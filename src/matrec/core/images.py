"""Sequences of images, given as arrays or as paths, read one at a time."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from matrec.core.errors import MatrecError

Image = NDArray[np.uint8]  # (height, width, 3), RGB
Images = Sequence[Image]


class LazyImages(Sequence[Image]):
    """`load(key)` for each key, computed on access."""

    def __init__(self, load: Callable[[Any], Image], keys: Sequence[Any] | np.ndarray) -> None:
        self.load, self.keys = load, keys

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, index: Any) -> Any:
        keys = self.keys[index]
        return LazyImages(self.load, keys) if isinstance(index, slice) else self.load(keys)

    def __iter__(self) -> Iterator[Image]:
        return map(self.load, self.keys)


def as_images(X: Any) -> Images:
    """View a sequence of uint8 arrays or of paths as RGB images."""
    if isinstance(X, LazyImages):
        return X
    items = as_items(X)
    return LazyImages(lambda index: as_image(items[index]), range(len(items)))


def as_items(X: Any) -> Sequence[Any]:
    """`X` as something to index by position, refusing one image given in place of several."""
    one_colour_image = isinstance(X, np.ndarray) and X.ndim == 3 and X.shape[2] == 3
    if isinstance(X, str | os.PathLike) or one_colour_image or _is_pillow(X):
        raise MatrecError("Expected a sequence of images, and got one image. Put it in a list.")
    if hasattr(X, "columns") or (isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "OU"):
        if X.shape[1] != 1:
            raise MatrecError(f"The table has {X.shape[1]} columns. Give just the one that holds the paths.")
        X = np.asarray(X)[:, 0]
    items = X if isinstance(X, Sequence | np.ndarray) else list(X)
    if len(items) == 0:
        raise MatrecError("Expected a sequence of images, and got an empty one.")
    return items  # type: ignore[return-value]


def as_image(item: Any) -> Image:
    """One RGB image from a path, a PIL image, or an RGB or grey uint8 array."""
    if isinstance(item, str | os.PathLike) or _is_pillow(item):
        from matrec.core.decode import read_image

        return read_image(item)
    image = np.asarray(item)
    if image.ndim == 2:
        image = np.repeat(image[..., None], 3, axis=2)
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or image.size == 0:
        raise MatrecError(
            "An image must be a path, a PIL image or a uint8 array of shape (height, width, 3), "
            f"and this one is {image.dtype} of shape {np.shape(item)}."
        )
    return np.ascontiguousarray(image)


def _is_pillow(item: Any) -> bool:
    return "PIL.Image" in sys.modules and isinstance(item, sys.modules["PIL.Image"].Image)


def select(images: Images, indices: Sequence[int] | np.ndarray) -> Images:
    """A subset that copies no pixels."""
    return LazyImages(images.__getitem__, indices)


def to_grey(image: Image) -> Image:
    """Luma (ITU-R BT.601), of shape (height, width). A grey picture keeps its values."""
    import cv2

    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)  # type: ignore[return-value]


def tile_mean(values: np.ndarray, pieces: int) -> np.ndarray:
    """Average the rows of each photo's `pieces` consecutive tiles."""
    return values if pieces == 1 else values.reshape(-1, pieces, values.shape[1]).mean(axis=1)
