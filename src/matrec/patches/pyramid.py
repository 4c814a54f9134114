"""Patches that span the levels of a grey Gaussian pyramid."""

import cv2
import numpy as np

from matrec.core.images import Image, to_grey
from matrec.patches.dense import Cutter, Windows, extract_patches


def enlarged_pyramid_cutter(image: Image, size: int, levels: int) -> Cutter:
    """Cut from one image whose channels are the levels, finest first, each enlarged to the full size."""
    stack = np.empty((*image.shape[:2], levels), np.uint8)
    for depth, level in enumerate(_pyramid(image, levels)):
        stack[..., depth] = cv2.resize(level, image.shape[1::-1], interpolation=cv2.INTER_LINEAR)
    return Windows(stack, size)


def pyramid_cutter(image: Image, size: int, levels: int) -> Cutter:
    """Cut a patch of the same size from every level, about the same centre.

    The levels take the place of a patch's channels, finest first. Where a coarse patch reaches past
    the image, the image is mirrored.
    """
    half = size // 2
    padded = [np.pad(level, (half, half + 1), mode="reflect") for level in _pyramid(image, levels)]

    def cut(ys: np.ndarray, xs: np.ndarray) -> np.ndarray:
        def at(depth: int) -> np.ndarray:
            # In a padded level, a patch's corner has the coordinates of its centre in the level itself.
            y, x = ((corner + half + (1 << depth) // 2) >> depth for corner in (ys, xs))
            return extract_patches(padded[depth], y, x, size)

        return np.stack([at(depth) for depth in range(levels)], axis=2).reshape(-1, size * size * levels)

    return cut


def _pyramid(image: Image, levels: int) -> list[np.ndarray]:
    pyramid: list[np.ndarray] = [to_grey(image)]
    for _ in range(levels - 1):
        pyramid.append(cv2.pyrDown(pyramid[-1]))
    return pyramid
