"""The small network that turns a method's dense features, and the pixels under them, into classes."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, conv2d, interpolate, pad, pixel_shuffle, pixel_unshuffle, relu

DETAILS = 5
HALO = 3  # cells around the coarsest level, through which the head sees the surroundings


class Convolution(nn.Module):
    """Its weights are a matrix, as the Muon optimiser needs them."""

    def __init__(self, inputs: int, outputs: int, side: int = 1, stride: int = 1, pads: bool = True) -> None:
        super().__init__()
        self.side, self.stride, self.padding = side, stride, pads * (side - stride) // 2
        self.weight = nn.Parameter(torch.zeros(outputs, side * side * inputs))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Tensor) -> Tensor:
        kernel = self.weight.view(len(self.bias), self.side, self.side, -1).permute(0, 3, 1, 2)
        return conv2d(x, kernel, self.bias, self.stride, self.padding)


class Head(nn.Module):
    """Each level is projected on its own grid, so that only a few channels are enlarged.

    The levels say what a region is made of, and the pixels' details where exactly it ends.
    """

    def __init__(self, depths: Sequence[int], classes: int) -> None:
        super().__init__()
        fine = 16 if classes <= 8 else 32  # channels at half the resolution
        coarse = 2 * fine  # and at a quarter
        wide = 2 * coarse
        self.projections = nn.ModuleList(Convolution(depth, coarse) for depth in depths[:-2])
        self.projections.append(_layers(Convolution(depths[-2], wide), Convolution(wide, coarse, 3)))
        widths = pairwise([wide, *[coarse] * HALO])
        around = (Convolution(inputs, outputs, 3, pads=False) for inputs, outputs in widths)
        self.projections.append(_layers(Convolution(depths[-1], wide), *around))
        self.stem = Convolution(4 * DETAILS, fine, 3)
        self.down = Convolution(fine, coarse, 2, stride=2)
        self.context = nn.ModuleList(Convolution(coarse, coarse, 3) for _ in range(2))
        self.up = Convolution(coarse, fine)
        self.refine = Convolution(fine, fine, 3)
        self.out = Convolution(fine, 4 * classes)

    def forward(self, details: Tensor, levels: Sequence[Tensor]) -> Tensor:
        """Logits (B, classes, H, W), from `details_of` the pixels and levels (B, D, h, w), finest first.

        The last level reaches `HALO` cells beyond the others.
        """
        fine = relu(self.stem(pixel_unshuffle(details, 2)))
        projected = [project(level) for project, level in zip(self.projections, levels, strict=True)]
        coarse = projected.pop()
        for finer in reversed([self.down(fine), *projected]):
            coarse = finer + resized(coarse, finer)
        coarse = relu(coarse)
        for convolution in self.context:
            coarse = coarse + relu(convolution(coarse))
        fine = relu(fine + resized(self.up(coarse), fine))
        fine = fine + relu(self.refine(fine))
        return pixel_shuffle(self.out(fine), 2)


def _layers(first: nn.Module, *others: nn.Module) -> nn.Module:
    return nn.Sequential(first, *(part for layer in others for part in (nn.ReLU(), layer)))


def details_of(pixels: Tensor) -> Tensor:
    """(B, DETAILS, H, W) of uint8 (B, H, W, 3): relief, log contrast, brightness and two colour opponents.

    Relief is the grey level less its surroundings, over the local contrast, so exposure leaves it alone.
    """
    red, green, blue = pixels.float()[:, None].unbind(4)
    grey = (red + green + blue) / 3
    relief = grey - _blurred(grey, 8)
    contrast = (_blurred(relief * relief, 16) + 4).sqrt()
    planes = relief / contrast, contrast.log() - 2, grey / 64 - 2, (red - green) / 32, (grey - blue) / 24
    return torch.stack([plane[:, 0] for plane in planes], dim=3).permute(0, 3, 1, 2)


def resized(x: Tensor, like: Tensor) -> Tensor:
    return interpolate(x, like.shape[2:], mode="bilinear")


def _blurred(plane: Tensor, sigma: int) -> Tensor:
    """A Gaussian blur, computed on a grid whose cells are half a sigma wide."""
    taps = torch.softmax(-(torch.arange(-5.0, 6.0) ** 2) / 8, 0)
    small = pad(avg_pool2d(plane, sigma // 2), (5, 5, 5, 5), mode="replicate")
    return resized(conv2d(conv2d(small, taps.view(1, 1, 1, -1)), taps.view(1, 1, -1, 1)), plane)
