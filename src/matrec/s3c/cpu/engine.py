"""Encoding on a CPU: each piece on one core, in blocks that stay in its cache."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from matrec.core.parallel import parallel_map
from matrec.s3c.coding import Piece, Pooling, Total
from matrec.s3c.hardware import block_rows
from matrec.s3c.projector import Projector


class Encoder(Protocol):
    def sums(self, patches: np.ndarray, weights: np.ndarray, pooling: Pooling) -> np.ndarray:
        """`Total.codes` of raw patches, whose weights are (patches, bands)."""

    def spikes(self, patches: np.ndarray) -> np.ndarray:
        """E[h] of shape (patches, units)."""


@dataclass(frozen=True)
class CpuEngine:
    encoder: Encoder
    piece_size: int = 1024

    def totals(self, pieces: Iterable[Piece], pooling: Pooling) -> Iterable[Total]:
        def total(piece: Piece) -> Total:
            patches = piece.cut(piece.ys, piece.xs)
            weights = pooling.weights(torch.from_numpy(patches)).numpy()
            return Total(piece.pool, weights.sum(0), self.encoder.sums(patches, weights, pooling))

        return parallel_map(total, pieces)

    def spikes(self, patches: np.ndarray) -> np.ndarray:
        return self.encoder.spikes(patches)


@dataclass(frozen=True)
class FloatEncoder:
    """Exact or fast inference, with torch's matrix products."""

    project: Projector
    infer: Callable[[Tensor], tuple[Tensor, Tensor]]

    def sums(self, patches: np.ndarray, weights: np.ndarray, pooling: Pooling) -> np.ndarray:
        blocks = zip(_blocks(torch.from_numpy(weights)), self._posteriors(patches), strict=True)
        return torch.stack([pooling.sums(share, *posterior) for share, posterior in blocks]).sum(0).numpy()

    def spikes(self, patches: np.ndarray) -> np.ndarray:
        return torch.cat([h for h, _ in self._posteriors(patches)]).numpy()

    def _posteriors(self, patches: np.ndarray) -> Iterator[tuple[Tensor, Tensor]]:
        return map(self.infer, _blocks(self.project(patches)))


def _blocks(rows: Tensor) -> tuple[Tensor, ...]:
    return rows.split(block_rows(rows.device))
