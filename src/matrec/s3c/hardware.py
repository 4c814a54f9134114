"""The precision and the sizes of work that suit a device."""

import torch

from matrec.core.device import has_bf16


def product_precision(device: torch.device) -> torch.dtype:
    """The floating type that matrices are multiplied in. Everything else is float32."""
    return torch.bfloat16 if has_bf16(device) else torch.float32


def block_rows(device: torch.device) -> int:
    """Patches to infer at once: few enough to stay in a core's cache, or enough to fill a GPU."""
    return 128 if device.type == "cpu" else 16384


def batch_factor(device: torch.device) -> int:
    """How many times a CPU's minibatch it takes to fill the device."""
    return 4 if device.type == "cuda" else 1
