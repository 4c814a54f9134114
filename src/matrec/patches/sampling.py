"""Random patches to learn from."""

from collections.abc import Callable, Sequence

import numpy as np

from matrec.core.errors import MatrecError
from matrec.patches.dense import Cutter, Windows, patch_range


def sample_patches(
    images: Sequence[np.ndarray],
    size: int,
    count: int,
    seed: int,
    cutter: Callable[[np.ndarray, int], Cutter] = Windows,
) -> np.ndarray:
    """Draw patches at random places, equally many from each image, holding one image at a time.

    Returns
    -------
    (count, size * size * channels), of the images' dtype and in random order
    """
    if not len(images):
        raise MatrecError("There are no images to draw patches from. Give at least one.")
    rng = np.random.default_rng(seed)
    shares = np.array_split(rng.permutation(count), len(images))
    patches = np.empty(0)
    for index, share in enumerate(rng.permutation(len(images))):
        slots = shares[share]
        if not len(slots):
            continue
        image = images[index]
        ys, xs = (rng.integers(span, size=len(slots)) for span in patch_range(image.shape, size))
        drawn = cutter(image, size)(ys, xs)
        if not patches.size:
            patches = np.empty((count, drawn.shape[1]), drawn.dtype)
        patches[slots] = drawn
    return patches
