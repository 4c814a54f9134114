"""The type of a setting that places patches."""

from typing import Literal

from matrec.core.settings import Count

Stride = Count | Literal["auto", "square"]  # see `dense.patch_grid`
