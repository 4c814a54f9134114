"""Orderless statistics of a backbone's levels, written once for numpy arrays and torch tensors."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np


class Level(NamedTuple):
    map: Any  # (B, D, H, W)
    token: Any = None  # (B, D), a ViT's class token


def pool(views: Iterable[Sequence[Level]], statistics: Sequence[str], xp: Any = np) -> Any:
    """(B, features): each level's statistics side by side, averaged over `views`. `xp` is numpy or torch."""
    rows = [
        xp.concatenate([values for level in levels for _, values in _of_level(level, statistics, xp)], axis=1)
        for levels in views
    ]
    return sum(rows[1:], rows[0]) / len(rows)


def extreme_columns(levels: Sequence[Level], statistics: Sequence[str]) -> np.ndarray:
    """For each column that `pool` makes of such levels, whether it is an extreme."""
    blocks = (block for level in levels for block in _of_level(level, statistics, np))
    return np.concatenate([np.full(values.shape[1], name == "extremes") for name, values in blocks])


def views_of(extreme: np.ndarray) -> dict[str, np.ndarray]:
    """Means suit whole materials, and extremes small defects. The classifier chooses, if there are both."""
    views = {"mean": np.flatnonzero(~extreme), "extremes": np.flatnonzero(extreme)}
    return views if all(map(len, views.values())) else {}


def _of_level(level: Level, statistics: Sequence[str], xp: Any) -> Iterator[tuple[str, Any]]:
    x = level.map
    if "mean" in statistics:
        yield "mean", xp.mean(x, axis=(2, 3))
    if "std" in statistics:
        yield "std", xp.std(x, axis=(2, 3), correction=0)
    if "token" in statistics and level.token is not None:
        yield "token", level.token
    if "extremes" in statistics:  # of the means of 2 x 2 positions, since one alone is noisy
        x = x[:, :, 1:] + x[:, :, :-1] if x.shape[2] > 1 else 2 * x
        x = x[..., 1:] + x[..., :-1] if x.shape[3] > 1 else 2 * x
        yield "extremes", xp.amax(x, axis=(2, 3)) / 4
        yield "extremes", xp.amin(x, axis=(2, 3)) / 4
