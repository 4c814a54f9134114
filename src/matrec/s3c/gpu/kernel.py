# mypy: disable-error-code="no-untyped-def"
"""The Triton kernel that runs an element-wise update. Triton reads annotations, so the kernel has few."""

from collections.abc import Callable
from types import FunctionType
from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

ROWS, UNITS = 16, 64  # of the tile that one program updates


def translate(update: Callable[..., Any]) -> Any:
    """The same source as a Triton function, in which `sigmoid` and `where` are Triton's."""
    names = {"__name__": update.__module__, "tl": tl, "sigmoid": _sigmoid, "where": _where}
    return triton.jit(FunctionType(update.__code__, names))


def launch(update: Any, field: Tensor, h: Tensor, s: Tensor, table: Tensor, fade: Tensor | None) -> None:
    """Run a translated update in place. The shapes are those of `Fused.__call__`."""
    rows, units = field.shape
    grid = triton.cdiv(rows, ROWS), triton.cdiv(units, UNITS)
    with torch.cuda.device_of(field):
        update_tile[grid](field, h, s, table, fade, rows, units, update, ROWS, UNITS)


@triton.jit
def _sigmoid(x):
    return tl.sigmoid(x)


@triton.jit
def _where(condition, chosen, otherwise):
    return tl.where(condition, chosen, otherwise)


@triton.jit
def update_tile(
    field, h, s, table, fade, rows, units, update: tl.constexpr, ROWS: tl.constexpr, UNITS: tl.constexpr
):
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    unit = tl.program_id(1) * UNITS + tl.arange(0, UNITS)[None, :]
    at, known = row.to(tl.int64) * units + unit, unit < units
    inside = (row < rows) & known
    constants = (
        tl.load(table + unit, known),
        tl.load(table + unit + units, known),
        tl.load(table + unit + 2 * units, known),
        tl.load(table + unit + 3 * units, known),
        tl.load(table + unit + 4 * units, known),
        tl.load(table + unit + 5 * units, known),
        tl.load(table + unit + 6 * units, known),
        tl.load(table + unit + 7 * units, known),
    )
    spikes = tl.load(h + at, inside)
    if fade is not None:
        spikes *= tl.load(fade + row, row < rows).to(tl.float32)
    spikes, slabs, code = update(
        tl.load(field + at, inside).to(tl.float32), spikes, tl.load(s + at, inside), constants
    )
    tl.store(h + at, spikes, inside)
    tl.store(s + at, slabs, inside)
    tl.store(field + at, code.to(field.dtype.element_ty), inside)
