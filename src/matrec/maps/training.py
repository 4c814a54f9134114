"""Training a head on crops from a pool of views, which other threads keep renewing."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from matrec.core.device import has_bf16
from matrec.core.progress import progress
from matrec.maps.head import HALO, Head
from matrec.maps.loss import Loss
from matrec.maps.tiling import CELL
from matrec.maps.views import CROP, Windows, chances

BATCH = 4
REUSE = 4  # a view is added when steps have seen this many times its pixels
POOL_BYTES = 400 << 20
MATRIX_RATE, OTHER_RATE, DECAY, WARM_UP = 0.02, 0.006, 0.05, 20
CHANNEL_DROPOUT, LEVEL_DROPOUT = (0.2, 0.4), (0.15, 0.4)  # each for complete masks, and for strokes


class View(NamedTuple):
    photo: int
    cells: np.ndarray  # (classes, H / CELL, W / CELL) labelled pixels
    mask: Tensor  # (H, W)
    details: Tensor  # (H, W, DETAILS)
    levels: list[Tensor]  # each (h, w, D)

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in (self.mask, self.details, *self.levels))


def train_head(pool: deque[View], more: Iterator[View], windows: Windows, steps: int) -> Head:
    """Runs on one thread, so that the weights do not depend on the number of workers."""
    marks, seed = windows.marks, windows.seed
    dropouts = [
        float(np.interp(windows.unlabelled, (0, 1), ends)) for ends in (CHANNEL_DROPOUT, LEVEL_DROPOUT)
    ]
    rng, generator = np.random.default_rng(seed), torch.Generator().manual_seed(seed)
    head = Head([level.shape[2] for level in pool[0].levels], len(marks))
    matrices = [weight for weight in head.parameters() if weight.ndim == 2]
    for weight in matrices:
        torch.nn.init.kaiming_uniform_(weight, a=5**0.5, generator=generator)
    head.out.weight.data = head.out.weight.data[::4].repeat_interleave(4, 0)  # or pixels form a checkerboard
    hidden = [weight for weight in matrices if weight is not head.out.weight]
    others = [head.out.weight, *(bias for bias in head.parameters() if bias.ndim == 1)]
    optimisers = {
        torch.optim.Muon(hidden, weight_decay=DECAY, momentum=0.9): MATRIX_RATE,
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=DECAY, fused=True): OTHER_RATE,
    }
    loss, halved, credit = Loss(marks), has_bf16(torch.device("cpu")), 0.0
    precision = torch.bfloat16 if halved else torch.float32
    for step in progress(range(steps), "Training", steps):
        if credit <= 0:
            pool.append(next(more))
            credit += REUSE * pool[-1].mask.numel()
            while len(pool) > 2 and sum(view.nbytes for view in pool) > POOL_BYTES:
                pool.popleft()
            crops = _crops(list(pool), rng)
        credit -= BATCH * CROP**2
        mask, *maps = (torch.stack(parts) for parts in zip(*(next(crops) for _ in range(BATCH)), strict=True))
        details, *levels = (part.to(precision).permute(0, 3, 1, 2) for part in maps)
        with torch.autocast("cpu", enabled=halved):
            logits = head(details, [_thinned(level, generator, *dropouts) for level in levels])
        head.zero_grad()
        loss(logits, mask, details, step / steps).backward()
        torch.nn.utils.clip_grad_norm_(head.parameters(), 1.0, foreach=True)
        for optimiser, rate in optimisers.items():
            optimiser.param_groups[0]["lr"] = rate * min((step + 1) / WARM_UP, 1, 2 * (1 - step / steps))
            optimiser.step()
    return head.requires_grad_(False)


def _crops(views: list[View], rng: np.random.Generator) -> Iterator[list[Tensor]]:
    """The mask, details and levels of squares: around labels and, if those are sparse, as often anywhere."""
    counts = np.concatenate([view.cells.reshape(len(view.cells), -1) for view in views], axis=1)
    anywhere = (1 - counts.sum(axis=0).mean() / CELL**2) / counts.shape[1]
    limits = (
        anywhere + (chances(counts).sum(axis=0) if counts.any() else np.zeros(counts.shape[1]))
    ).cumsum()
    starts = np.cumsum([0, *(view.cells[0].size for view in views)])
    while True:
        cell = np.searchsorted(limits, rng.random() * limits[-1])
        number = np.searchsorted(starts, cell, side="right") - 1
        view, grid = views[number], np.array(views[number].cells.shape[1:])
        corner = np.array(divmod(cell - starts[number], grid[1])) - rng.integers(CROP // CELL, size=2)
        top, left = corner.clip(0, grid - CROP // CELL).tolist()
        parts = [view.mask, view.details, *view.levels[:-1]]
        side = CROP // CELL + 2 * HALO
        around = pad(view.levels[-1], [0, 0, *[HALO] * 4])[top : top + side, left : left + side]
        yield [*(_square(part, top, left, len(part) // int(grid[0])) for part in parts), around]


def _square(part: Tensor, top: int, left: int, per_cell: int) -> Tensor:
    side = per_cell * CROP // CELL
    return part.narrow(0, top * per_cell, side).narrow(1, left * per_cell, side)


def _thinned(level: Tensor, generator: torch.Generator, of_channels: float, of_levels: float) -> Tensor:
    """Drop channels and whole levels, which would otherwise tell a few photos apart by heart."""
    channels = torch.rand(*level.shape[:2], 1, 1, generator=generator) > of_channels
    whole = torch.rand(len(level), 1, 1, 1, generator=generator) > of_levels
    return level * ((channels & whole) / ((1 - of_channels) * (1 - of_levels))).to(level.dtype)
