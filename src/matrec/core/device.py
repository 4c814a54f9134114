"""Which device and which precision to compute in, decided by what the hardware has."""

import ctypes
import re
import sys
from functools import cache
from typing import TYPE_CHECKING

from matrec.core.errors import MatrecError

if TYPE_CHECKING:
    import torch


def wants_cuda(name: str) -> bool:
    """Whether `name` resolves to a CUDA card. Without a driver, torch is not imported to find out."""
    return not _plainly_cpu(name) and resolve_device(name).type == "cuda"


def resolve_device(name: str) -> "torch.device":
    """The torch device for `auto`, `cpu`, `mps`, `cuda` or `cuda:N`.

    `auto` is a CUDA card that the installed torch has code for, or else the CPU.
    """
    import torch

    if name == "auto":
        cards = _cards()
        usable = [index for index, supported in enumerate(cards) if supported]
        return torch.device("cpu" if not usable else "cuda" if all(cards) else f"cuda:{usable[0]}")
    device, advice = torch.device(name), "Set device=auto or device=cpu"
    if device.type == "mps" and not torch.backends.mps.is_available():
        raise MatrecError(f"device={name}, but torch finds no Apple GPU. {advice}.")
    if device.type == "cuda":
        cards, index = _cards(), device.index or 0
        if index >= len(cards):
            raise MatrecError(f"device={name}, but torch finds no such GPU. {advice}.")
        if not cards[index]:
            raise MatrecError(
                f"device={name}, but {_unsupported(index)}. {advice}, or install another torch."
            )
    return device


def describe_device(name: str) -> str:
    """What `name` resolves to, for a run to print. It names the card, also one that `auto` passed over."""
    if _plainly_cpu(name):
        return "cpu"
    import torch

    device = resolve_device(name)
    if device.type == "cuda":
        return f"{device} ({torch.cuda.get_device_name(device)})"
    return f"cpu ({_unsupported(0)})" if name == "auto" and _cards() else str(device)


def free_gpu_bytes(name: str) -> int:
    """What no process has reserved on that CUDA card."""
    import torch

    return torch.cuda.mem_get_info(resolve_device(name))[0]


def has_bf16(device: "torch.device") -> bool:
    """Whether the device multiplies bfloat16 in hardware; emulated, it is slower than float32."""
    import torch

    if device.type == "cuda":
        return bool(torch.version.hip) or torch.cuda.get_device_capability(device)[0] >= 8
    # The capability follows ATEN_CPU_CAPABILITY, which lets a new CPU stand in for an old one.
    return (
        device.type == "cpu"
        and torch.backends.cpu.get_cpu_capability() == "AVX512"
        and torch.cpu._is_avx512_bf16_supported()
    )


def _cards() -> list[bool]:
    """For each CUDA card, whether torch has code for it."""
    import torch

    built = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))  # none on ROCm

    def supported(card: tuple[int, int]) -> bool:
        # Machine code (sm) runs on later cards of its own generation, and PTX (compute) on all later ones.
        return any(
            card >= (int(major), int(minor)) and (kind == "compute" or card[0] == int(major))
            for kind, major, minor in built
        )

    indices = range(torch.cuda.device_count() if torch.cuda.is_available() else 0)
    return [not built or supported(torch.cuda.get_device_capability(index)) for index in indices]


def _unsupported(index: int) -> str:
    import torch

    return f"torch {torch.__version__} does not support the {torch.cuda.get_device_name(index)}"


def _plainly_cpu(name: str) -> bool:
    return name == "cpu" or (name == "auto" and not _has_cuda_driver())


@cache
def _has_cuda_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True
