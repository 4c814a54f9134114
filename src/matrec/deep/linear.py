"""Linear layers through oneDNN. torch sends float32 products to MKL, which is half as fast on AMD."""

import platform

import torch
from torch import Tensor, nn


class OneDNNLinear(nn.Linear):
    """For inference on a CPU."""

    def forward(self, input: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(input, self.weight, self.bias, "none", [], "")


def use_onednn(model: nn.Module) -> None:
    if torch.backends.mkldnn.is_available() and platform.machine() in ("x86_64", "AMD64"):
        for module in model.modules():
            if type(module) is nn.Linear:
                module.__class__ = OneDNNLinear
