"""Pictures of two textures with known masks."""

import numpy as np

from tests.support import save_image, texture


def scene(seed, size=128):
    """A disc of stripes, class 1, on grain, class 0."""
    rng = np.random.default_rng(seed)
    y, x = np.indices((size, size)) - rng.uniform(0.35, 0.65, (2, 1, 1)) * size
    mask = (np.hypot(y, x) < 0.3 * size).astype(np.uint8)
    return np.where(mask[..., None], texture("stripes", seed, size), texture("grain", seed, size)), mask


def write_scenes(folder, seeds=range(4)):
    """photos/ and masks/, whose values are 0 and 200."""
    for seed in seeds:
        image, mask = scene(seed)
        save_image(folder / "photos" / f"{seed}.png", image)
        save_image(folder / "masks" / f"{seed}_mask.png", np.dstack([200 * mask] * 3))
    return folder / "photos", folder / "masks"
