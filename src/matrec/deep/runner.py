"""A fixed backbone in torch, at several input sizes, on one device.

Libraries order their sums by the shape of a batch. So that a photo's features never depend on the others,
a CPU takes one photo at a time, and a GPU takes batches of one size.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from matrec.core.device import resolve_device
from matrec.core.errors import MatrecError
from matrec.core.images import Image, Images
from matrec.deep.backbone import Backbone
from matrec.deep.loading import load_batches, resize
from matrec.deep.pooling import Level
from matrec.deep.weights import Weights

GPU_PIXELS = 64 * 224**2  # in one batch, whose activations take about 1.3 GB in a base-size backbone

Views = list[list[Level]]  # the float32 levels at each size, and of each mirror image


def backbones_by_size(
    name: str, levels: Sequence[int], sizes: Sequence[int], weights: Weights | None
) -> dict[int, Backbone]:
    """One network serves all sizes, unless its weights are bound to one."""
    smallest = Backbone(name, levels, min(sizes), weights)
    return {
        size: Backbone(name, levels, size, weights) if smallest.fixed_size and size > min(sizes) else smallest
        for size in dict.fromkeys(sizes)
    }


class Runner:
    def __init__(self, backbones: dict[int, Backbone], sizes: Sequence[int], device: str, half: bool) -> None:
        self.backbones, self.sizes, self.device = backbones, sizes, resolve_device(device)
        for backbone in set(backbones.values()):
            backbone.for_inference(self.device, half)
        self.batch = 1 if self.device.type == "cpu" else max(1, GPU_PIXELS // max(sizes) ** 2)

    def encode(
        self, images: Images, reduce: Callable[[Views], Tensor], flip: bool = False
    ) -> Iterator[np.ndarray]:
        """`reduce` of each batch's views. One thread drives a GPU, while others read the next batches."""

        def pixels_of(index: int) -> Tensor:
            image = images[index]
            return torch.cat([resize(image, size).flatten() for size in self.sizes])

        batches = np.split(np.arange(len(images)), range(self.batch, len(images), self.batch))
        for pixels in load_batches(pixels_of, batches, self.device):
            full = torch.cat([pixels, pixels.new_zeros(self.batch - len(pixels), pixels.shape[1])])
            rows = reduce(self._views(full, flip))[: len(pixels)].cpu().numpy()
            if not np.isfinite(rows).all():
                raise MatrecError(
                    "The backbone overflowed. Check its weights, or set pooling.precision=float32."
                )
            yield rows

    def dense(self, image: Image, levels: Sequence[int]) -> list[np.ndarray]:
        """The maps (h, w, D) of `levels`, at the image's own size unless the backbone is bound to one."""
        backbone = self.backbones[self.sizes[0]]
        pixels = (
            resize(image, backbone.size) if backbone.fixed_size else torch.tensor(np.ascontiguousarray(image))
        )
        maps = backbone(pixels[None].to(self.device), levels)
        return [level.map[0].permute(1, 2, 0).float().cpu().numpy() for level in maps]

    def _views(self, pixels: Tensor, flip: bool) -> Views:
        views = []
        for size, flat in zip(self.sizes, pixels.split([3 * size**2 for size in self.sizes], 1), strict=True):
            squares = flat.reshape(-1, size, size, 3)
            for view in [squares, squares.flip(2)] if flip else [squares]:
                levels = self.backbones[size](view)
                views.append(
                    [Level(x.float(), None if token is None else token.float()) for x, token in levels]
                )
        return views
