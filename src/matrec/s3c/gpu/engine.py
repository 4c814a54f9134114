"""Encoding on a GPU: the pieces of several images in one batch, with their patches cut on the device."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from matrec.patches.dense import Windows
from matrec.s3c.coding import Piece, Pooling, Total
from matrec.s3c.projector import Projector

MOST_PIECES = 64  # in a batch, since pooling multiplies every patch by a weight for each of them


@dataclass(frozen=True)
class GpuEngine:
    """Batches are padded to `piece_size` patches, so that every product has one shape."""

    project: Projector
    infer: Callable[[Tensor], tuple[Tensor, Tensor]]
    piece_size: int

    def totals(self, pieces: Iterable[Piece], pooling: Pooling) -> Iterator[Total]:
        for batch in self._batches(pieces):
            weights, codes = (part.cpu().numpy() for part in self.sums(batch, pooling))
            yield from map(Total, [piece.pool for piece in batch], weights, codes)

    def spikes(self, patches: np.ndarray) -> np.ndarray:
        return self.infer(self.project(patches))[0].cpu().numpy()

    def sums(self, batch: list[Piece], pooling: Pooling) -> tuple[Tensor, Tensor]:
        """The weights and codes of each piece's `Total`, still on the device."""
        patches, owners = self._cut(batch, pooling.patch)
        member = owners[:, None] == torch.arange(len(batch), device=owners.device)
        weights = member[..., None] * pooling.weights(patches)[:, None]  # (patches, pieces, bands)
        codes = pooling.sums(weights.flatten(1), *self.infer(self.project(patches)))
        return weights.sum(0), codes.unflatten(1, weights.shape[1:]).transpose(0, 1)

    def _batches(self, pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
        batch: list[Piece] = []
        for piece in pieces:
            if len(batch) == MOST_PIECES or sum(len(part.ys) for part in [*batch, piece]) > self.piece_size:
                yield batch
                batch = []
            batch.append(piece)
        yield batch

    def _cut(self, batch: list[Piece], size: int) -> tuple[Tensor, Tensor]:
        """The patches on the device, and the number of each one's piece, which is -1 for padding."""
        device, sheets = self.project.matrix.device, [_sheet(piece, size) for piece in batch]
        line = len(self.project.matrix) // size  # bytes in one row of a patch
        pinned = device.type == "cuda"
        pixels = torch.empty(sum(sheet.size for sheet, _ in sheets), dtype=torch.uint8, pin_memory=pinned)
        places = torch.zeros(3, self.piece_size, dtype=torch.int32, pin_memory=pinned)
        (starts, pitches, owners), byte, row = places.numpy(), 0, 0
        for number, (sheet, corners) in enumerate(sheets):
            span = slice(row, row := row + len(corners))
            starts[span], pitches[span], owners[span] = byte + corners, sheet.shape[1], number
            pixels.numpy()[byte : (byte := byte + sheet.size)].reshape(sheet.shape)[:] = sheet
        owners[row:] = -1
        pixels, places = (part.to(device, non_blocking=pinned) for part in (pixels, places))
        down, across = (torch.arange(count, dtype=torch.int32, device=device) for count in (size, line))
        index = (places[0, :, None] + places[1, :, None] * down)[..., None] + across
        return pixels.index_select(0, index.flatten()).view(self.piece_size, -1), places[2]


def _sheet(piece: Piece, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows of bytes that hold a piece's patches, and where in them each patch starts.

    That is the part of the image that the piece covers, unless its patches take fewer bytes.
    """
    _, cut, ys, xs = piece
    if isinstance(cut, Windows):
        top, left = ys.min(), xs.min()
        part = cut.image[top : ys.max() + size, left : xs.max() + size]
        height, width, channels = part.shape
        if height * width <= len(ys) * size**2:
            return part.reshape(height, -1), ((ys - top) * width + xs - left) * channels
    patches = cut(ys, xs)
    return patches.reshape(len(ys) * size, -1), np.arange(len(ys)) * patches.shape[1]
