"""From images of any size to batches of square uint8 pixels on a device."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import interpolate

from matrec.core.images import Image
from matrec.core.parallel import parallel_map
from matrec.deep.settings import TrainSettings

BATCHES_PER_THREAD = 5  # in memory: the views, their stack, its pinned copy, and two that wait


def resize(image: Image, side: int) -> Tensor:
    """The whole image as (side, side, 3), by antialiased bicubic interpolation."""
    pixels = torch.from_numpy(np.require(image, requirements=["C", "W"]))[None].permute(0, 3, 1, 2)
    return interpolate(pixels, (side, side), mode="bicubic", antialias=True)[0].permute(1, 2, 0)


def centre_crop(image: Image, settings: TrainSettings) -> Tensor:
    """The view that a network predicts from."""
    return resize(_window(image, settings.test_crop, 0.5, 0.5), round(settings.size * settings.test_crop))


def random_crop(image: Image, settings: TrainSettings, rng: np.random.Generator) -> Tensor:
    """A view to train on. Only the crop is resized."""
    share = min(1, settings.crop * settings.zoom ** rng.uniform(-1, 1))
    view = resize(_window(image, share, *rng.random(2)), round(settings.size * settings.crop))
    mirror, upend, transpose = rng.random(3) < 0.5
    if settings.flips != "none" and mirror:
        view = view.flip(1)
    if settings.flips == "all" and upend:
        view = view.flip(0)
    return view.transpose(0, 1) if settings.flips == "all" and transpose else view


def load_batches(
    view: Callable[[int], Tensor], batches: Sequence[np.ndarray], device: torch.device
) -> Iterator[Tensor]:
    """For each batch of indices, the stacked views (B, H, W, 3) on `device`.

    For a GPU, threads prepare batches ahead in pinned memory, as far as the budget allows. A CPU has no idle
    core to do that on, so its threads share the images of the one batch that is due.
    """

    def load(indices: np.ndarray) -> Tensor:
        return torch.stack(list(parallel_map(view, indices.tolist())))

    if device.type != "cuda" or not len(batches):
        return (load(indices).to(device) for indices in batches)
    card = torch.cuda.current_device() if device.index is None else device.index

    def pin(indices: np.ndarray) -> Tensor:
        with torch.cuda.device(card):  # a new thread would open a context on card 0
            return load(indices).pin_memory()

    first = pin(batches[0])
    rest = parallel_map(pin, batches[1:], item_bytes=BATCHES_PER_THREAD * first.nbytes)
    return (pixels.to(device, non_blocking=True) for pixels in chain([first], rest))


def _window(image: Image, share: float, down: float, across: float) -> Image:
    """`share` of each side, placed by `down` and `across`, which run from 0 to 1."""
    height, width = (max(1, round(share * side)) for side in image.shape[:2])
    top, left = round(down * (image.shape[0] - height)), round(across * (image.shape[1] - width))
    return image[top : top + height, left : left + width]
