"""Fixed layers on an x86 CPU, through the oneDNN operators that torch's own compiler uses."""

import platform

import torch
from torch import Tensor, nn


class _Linear(nn.Linear):
    """torch sends float32 products to MKL, which is half as fast on AMD processors."""

    def forward(self, input: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(input, self.weight, self.bias, "none", [], "")


class _Conv2d(nn.Conv2d):
    """torch rearranges the filters in every call, which is a third of the time of one image."""

    def forward(self, input: Tensor) -> Tensor:
        geometry = self.padding, self.stride, self.dilation, self.groups
        if "arranged" not in vars(self):
            self.arranged = torch.ops.mkldnn._reorder_convolution_weight(self.weight, *geometry, input.shape)
        return torch.ops.mkldnn._convolution_pointwise(
            input, self.arranged, self.bias, *geometry, "none", [], ""
        )


def use_onednn(model: nn.Module) -> None:
    if not torch.backends.mkldnn.is_available() or platform.machine() not in ("x86_64", "AMD64"):
        return
    for layer in model.modules():
        if type(layer) is nn.Linear and layer.weight.dtype == torch.float32:
            layer.__class__ = _Linear
        elif (
            type(layer) is nn.Conv2d and layer.padding_mode == "zeros" and not isinstance(layer.padding, str)
        ):
            layer.__class__ = _Conv2d
