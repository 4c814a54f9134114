"""From images to pooled codes, a piece of an image at a time."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import cv2
import numpy as np
import torch
from torch import Tensor

from matrec.core.images import Image
from matrec.patches.dense import Cutter, patch_grid
from matrec.patches.pooling import cell_blocks
from matrec.s3c.settings import EncodeSettings

FAINTEST, STRONGEST = 4.5, 40.0  # the contrast of the outer bands, as a deviation in grey levels
BAND_PRIOR = 0.05  # a band with a smaller share of the patches leans towards the mean of them all


class Piece(NamedTuple):
    """Some patches of one pool, which is one cell of one scale of an image."""

    pool: int
    cut: Cutter
    ys: np.ndarray
    xs: np.ndarray


class Total(NamedTuple):
    """Sums over a piece, with each patch weighted by its share in a band of contrast."""

    pool: int
    weights: np.ndarray  # (bands,)
    codes: np.ndarray  # (1 + signs, bands, units): of E[h], and of E[h] sign(s)


@dataclass(frozen=True)
class Pooling:
    """What to sum over the patches."""

    patch: int
    bands: int
    signs: bool

    def weights(self, patches: Tensor) -> Tensor:
        """Share each raw patch between the two nearest bands of log contrast: (patches, bands)."""
        if self.bands == 1:
            return torch.ones(len(patches), 1, device=patches.device)
        channels = patches.shape[1] // self.patch**2
        middle = patches[:, channels // 2 :: channels].float()  # green, or the pyramid's middle level
        variance = (middle - middle.mean(1, keepdim=True)).square().mean(1, keepdim=True)
        place = torch.log((variance + 4).sqrt() / FAINTEST) / math.log(STRONGEST / FAINTEST)
        distance = place.clamp(0, 1) * (self.bands - 1) - torch.arange(self.bands, device=patches.device)
        return (1 - distance.abs()).clamp_min(0)

    def sums(self, weights: Tensor, h: Tensor, s: Tensor) -> Tensor:
        """`Total.codes`, for weights of shape (patches, bands). It may overwrite h."""
        plain = weights.T @ h
        return torch.stack([plain, weights.T @ h.copysign_(s)]) if self.signs else plain[None]


class Engine(Protocol):
    """Inference from raw patches, in the way that suits a device. It is safe to share among threads."""

    @property
    def piece_size(self) -> int:
        """The most patches that a piece may have."""

    def totals(self, pieces: Iterable[Piece], pooling: Pooling) -> Iterable[Total]:
        """One for each piece, in order."""

    def spikes(self, patches: np.ndarray) -> np.ndarray:
        """E[h] of at most `piece_size` raw patches."""


@dataclass(frozen=True)
class Coder:
    """Pools E[h] within each cell of each scale of an image."""

    patch: int
    cutter: Callable[[Image, int], Cutter]
    engine: Engine
    settings: EncodeSettings

    def __call__(self, images: list[Image]) -> np.ndarray:
        """Features of shape (images, scales * cells * bands * signs * units), nested in that order."""
        options = self.settings
        pooling = Pooling(self.patch, options.contrast_bands, options.signs)
        pools: dict[int, np.ndarray] = {}
        for pool, weights, (plain, *signed) in self.engine.totals(self._pieces(images), pooling):
            codes = [(plain + signed[0]) / 2, (plain - signed[0]) / 2] if signed else [plain]
            pools[pool] = np.hstack([weights[:, None], *codes], dtype=float) + pools.get(pool, 0)
        totals = np.stack(list(pools.values()))  # (pools, bands, 1 + width)
        totals += BAND_PRIOR * totals.sum(1, keepdims=True)
        return (totals[..., 1:] / totals[..., :1]).clip(0).astype(np.float32).reshape(len(images), -1)

    def dense(self, image: Image, stride: int) -> np.ndarray:
        """E[h] of the patch centred on each cell of `stride` pixels: (rows, columns, units)."""
        rows, columns = (np.arange(0, side, stride) for side in image.shape[:2])
        before, skipped = max(0, (self.patch - stride) // 2), max(0, (stride - self.patch) // 2)
        margins = [(before, self.patch + skipped)] * 2
        cut = self.cutter(np.pad(image, [*margins, (0, 0)], "reflect"), self.patch)
        blocks = cell_blocks(rows + skipped, columns + skipped, 1, self.engine.piece_size)
        codes = np.vstack([self.engine.spikes(cut(ys, xs)) for _, ys, xs in blocks])
        return codes.reshape(len(rows), len(columns), -1)

    def _pieces(self, images: list[Image]) -> Iterator[Piece]:
        options, first = self.settings, 0
        for image in images:
            for scale in range(options.scales):
                if scale and min(image.shape[:2]) >= 4 * self.patch:
                    image = cv2.pyrDown(image)  # type: ignore[assignment]
                cut = self.cutter(image, self.patch)
                grid = patch_grid(image.shape, self.patch, options.stride, options.max_patches)
                for cell, ys, xs in cell_blocks(*grid, options.grid, self.engine.piece_size):
                    yield Piece(first + cell, cut, ys, xs)
                first += options.grid**2
