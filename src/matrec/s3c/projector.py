"""Whitening on a device."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import layer_norm

from matrec.patches.whitening import CONTRAST_FLOOR, Whitening


class Projector:
    """Maps raw patches to their leading whitened components, in one matrix product."""

    def __init__(self, whitening: Whitening, rank: int, device: torch.device, precision: torch.dtype) -> None:
        self.matrix, self.shift = (
            torch.from_numpy(part).to(device, precision) for part in whitening.projection(rank)
        )

    def __call__(self, patches: np.ndarray | Tensor) -> Tensor:
        """From (patches, pixels) to (patches, rank). bfloat16 holds 0..255 exactly."""
        pixels = torch.as_tensor(patches).to(self.matrix.device).to(self.matrix.dtype)
        return torch.addmm(self.shift, layer_norm(pixels, pixels.shape[1:], eps=CONTRAST_FLOOR), self.matrix)
