"""Element-wise updates, written once and run as one pass over memory on any device.

An update is plain arithmetic with `sigmoid` and `where`. Run by torch, each operator is a pass over
memory, and those passes cost more than the matrix products between them. So numba compiles the update
for a CPU and Triton for a CUDA card, and torch runs it only for gradients and on other devices.
"""

import inspect
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numba import types
from numba.extending import overload, register_jitable
from torch import Tensor

from matrec.core.jit import compiled
from matrec.s3c.gpu.launch import cuda_kernel

Values = Any  # a tensor, a float32, or a vector register of them
Update = Callable[[Values, Values, Values, Values], tuple[Values, Values, Values]]
Kernel = Callable[[Tensor, Tensor, Tensor, Tensor, Tensor | None], None]

OPTIONS: Any = {"fastmath": {"contract", "arcp", "nnan", "ninf", "nsz"}, "error_model": "numpy"}
INLINE: Any = OPTIONS | {"forceinline": True}
_EXP2 = tuple(map(np.float32, (0.001339086, 0.009676032, 0.05550357, 0.2402211, 0.6931472, 1)))  # on +-1/2


class Fused:
    """Decorates ``update(field, h, s, constants)``, which returns the new h, s and code.

    `constants` are the 8 numbers of a unit. An update has no annotations, which Triton would evaluate.
    """

    def __init__(self, update: Update) -> None:
        self.update = register_jitable(**INLINE)(update)

    def __call__(
        self, field: Tensor, h: Tensor, s: Tensor, table: Tensor, fade: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Update every unit of every patch. The code has the field's precision.

        Parameters
        ----------
        field, h, s : (patches, units), contiguous, which may be overwritten
        table : (8, units), contiguous
        fade : (patches, 1), by which h is multiplied first
        """
        plain = table.dtype == torch.float32 and not (field.requires_grad or table.requires_grad)
        if plain and (kernel := self.kernel(field.device)):
            kernel(field, h, s, table, fade)
            return h, s, field
        h, s, code = self.update(field.to(table.dtype), h if fade is None else fade * h, s, table)
        return h, s, code.to(field.dtype)

    def kernel(self, device: torch.device) -> Kernel | None:
        """What updates h and s in place there, and puts the code in place of the field."""
        if device.type == "cpu":
            return lambda *tensors: self._loop(*map(_array, tensors))
        return cuda_kernel(self.update, device) if device.type == "cuda" else None

    @cached_property
    def _loop(self) -> Callable[..., None]:
        update, source = self.update, inspect.getsource(self.update)

        def loop(field: np.ndarray, h: np.ndarray, s: np.ndarray, table: np.ndarray, fade: Values) -> None:
            _ = source  # numba keys its cache by this file and the closure, not by the update's own file
            for n in range(field.shape[0]):
                factor = np.float32(1) if fade is None else _widen(fade[n, 0])
                for i in range(field.shape[1]):
                    faded = factor * h[n, i]
                    h[n, i], s[n, i], code = update(_widen(field[n, i]), faded, s[n, i], column(table, i))
                    field[n, i] = _narrow(code, field[n, i])

        loop.__qualname__ = f"{update.__name__}_loop"  # cached loops of one name can be taken for each other
        return compiled(**OPTIONS)(loop)


def _array(tensor: Tensor | None) -> np.ndarray | None:
    """The same memory for numba, which knows bfloat16 only as bits."""
    if tensor is None:
        return None
    return (tensor.view(torch.uint16) if tensor.dtype == torch.bfloat16 else tensor).numpy()


def sigmoid(x: Values) -> Values:
    """The logistic function."""
    return torch.sigmoid(x)


def where(condition: Values, chosen: Values, otherwise: Values) -> Values:
    """Select element by element."""
    return torch.where(condition, chosen, otherwise)


@register_jitable(inline="always")
def column(t: np.ndarray, i: int) -> tuple[Values, ...]:
    """The constants of unit `i`."""
    return t[0, i], t[1, i], t[2, i], t[3, i], t[4, i], t[5, i], t[6, i], t[7, i]


def two_to(whole: Values) -> Values:
    """2 to the power of a whole number that is given as a float. Compiled only."""


def _widen(stored: Values) -> Values:
    """A float32 from itself, or from the bits of a bfloat16. Compiled only."""


def _narrow(value: Values, like: Values) -> Values:
    """The inverse of `_widen`, to the type of `like`. Compiled only."""


@overload(sigmoid, jit_options=INLINE)
def _sigmoid(x: Values) -> Values:
    def polynomial(x: Values) -> Values:
        # A call to exp would stop vectorisation: 2^t is a polynomial in the fraction, times 2^whole.
        t = min(max(x * np.float32(-1.442695041), np.float32(-60)), np.float32(60))
        whole = np.rint(t)
        f, (a, b, c, d, e, one) = t - whole, _EXP2
        return one / (one + (((((a * f + b) * f + c) * f + d) * f + e) * f + one) * two_to(whole))

    return polynomial


@overload(two_to, jit_options=INLINE)
def _two_to(whole: Values) -> Values:
    def scalar(whole: Values) -> Values:
        return np.int32((np.int32(whole) + 127) << 23).view(np.float32)

    return scalar if whole == types.float32 else None


@overload(where, jit_options=INLINE)
def _where(condition: Values, chosen: Values, otherwise: Values) -> Values:
    def scalar(condition: Values, chosen: Values, otherwise: Values) -> Values:
        return chosen if condition else otherwise

    return scalar


@overload(_widen)
def _widen_by_type(stored: Values) -> Values:
    def scalar(stored: Values) -> Values:
        return np.uint32(np.uint32(stored) << 16).view(np.float32) if is_bits else stored

    is_bits = stored == types.uint16
    return scalar


@overload(_narrow)
def _narrow_by_type(value: Values, like: Values) -> Values:
    def scalar(value: Values, like: Values) -> Values:
        return np.uint16((np.float32(value).view(np.uint32) + 0x8000) >> 16) if is_bits else value

    is_bits = like == types.uint16
    return scalar
