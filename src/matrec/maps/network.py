"""From a method's dense features to scores for each pixel: all of a fitted map but the method itself."""

import math
from collections.abc import Sequence
from itertools import accumulate

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, interpolate, normalize, pad

from matrec.maps.head import HALO, Head, details_of, resized
from matrec.maps.tiling import CELL

FINEST_STRIDE = 4


class Pyramid(nn.Module):
    """Lays dense features on grids whose strides are powers of two, finest first, and standardises them.

    Features that stop short of the coarsest stride are averaged down to it, which gives them context.
    """

    mean: Tensor
    gain: Tensor

    def __init__(self, strides: Sequence[int], depths: Sequence[int], rooted: bool) -> None:
        super().__init__()
        self.strides, self.rooted = list(strides), rooted
        coarser = int(math.log2(CELL // max(strides)))
        self.coarsest = self.strides.index(max(strides))
        levels = [*zip(strides, depths, strict=True)]
        levels += [(max(strides) << k, depths[self.coarsest]) for k in range(1, coarser + 1)]
        self.order = sorted(range(len(levels)), key=lambda level: levels[level][0])
        self.depths = [levels[level][1] for level in self.order]
        self.register_buffer("mean", torch.zeros(sum(self.depths), 1, 1))
        self.register_buffer("gain", torch.ones(sum(self.depths), 1, 1))

    def forward(self, dense: Sequence[Tensor], size: Sequence[int]) -> list[Tensor]:
        """From and to maps (B, D, h, w) of an image whose sides, `size`, are multiples of `CELL`."""
        grids = [(size[0] // stride, size[1] // stride) for stride in self.strides]
        levels = [interpolate(level, grid, mode="bilinear") for level, grid in zip(dense, grids, strict=True)]
        level = levels[self.coarsest]
        while len(levels) < len(self.order):
            levels.append(level := avg_pool2d(level, 2))
        levels = [levels[k].clamp_min(0).sqrt() if self.rooted else levels[k] for k in self.order]
        return self.standardise(levels)

    def standardise(self, levels: Sequence[Tensor]) -> list[Tensor]:
        spans = map(slice, [0, *accumulate(self.depths)], accumulate(self.depths))
        return [(x - self.mean[span]).mul_(self.gain[span]) for x, span in zip(levels, spans, strict=True)]

    def measure(self, samples: Sequence[Tensor]) -> None:
        """Set the standardisation from (cells, D) of each level. Nearly flat channels are not blown up."""
        spreads = [sample.std(0) for sample in samples]
        self.mean[:, 0, 0] = torch.cat([sample.mean(0) for sample in samples])
        self.gain[:, 0, 0] = 1 / torch.cat([spread + 0.1 * spread.mean() + 1e-6 for spread in spreads])


def nearest_stride(side: int, cells: int) -> int:
    return min(max(2 ** round(math.log2(side / cells)), FINEST_STRIDE), CELL)


class Network(nn.Module):
    """Probabilities (B, classes, H, W), and familiarity (B, 1, H, W).

    Familiarity is the cosine between a coarse cell and the nearest of some cells of the training photos,
    less a limit, so that it is negative for a strange cell.
    """

    references: Tensor
    limit: Tensor

    def __init__(self, pyramid: Pyramid, head: Head, references: int) -> None:
        super().__init__()
        self.pyramid, self.head = pyramid, head
        self.register_buffer("references", torch.zeros(references, pyramid.depths[-1]))
        self.register_buffer("limit", torch.zeros(()))

    def forward(self, pixels: Tensor, dense: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        levels = self.pyramid(dense, pixels.shape[1:3])
        logits = self.head(details_of(pixels), [*levels[:-1], pad(levels[-1], [HALO] * 4)]).contiguous()
        cosines = normalize(levels[-1].permute(0, 2, 3, 1), dim=3) @ self.references.T
        return logits.softmax(1), resized(cosines.amax(3)[:, None] - self.limit, logits)
