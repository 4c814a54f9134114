"""The geometry of the page's charts, in percent of a plot's sides, so that text keeps its size."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from matrec.report.learning import Point
from matrec.report.ranking import Entry, Ranking

_MOST_LABELS = 10
_LINE = 6.5  # the height of a label


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: list[float]
    logarithmic: bool = False

    @classmethod
    def of_percents(cls, values: Iterable[float]) -> Self:
        least, most = min(listed := list(values)), max(listed)
        step = next(step for step in (1, 2, 5, 10, 20) if most - least <= 6 * step)
        high = min(100, step * (most // step + 1))
        low = min(high - step, step * (least // step))
        return cls(low, high, np.arange(low, high + 1, step).tolist())

    @classmethod
    def of_ratios(cls, values: Iterable[float]) -> Self:
        low, high = min(listed := list(values)) / 1.7, max(listed) * 1.7
        steps = (1,) if high > 200 * low else (1, 2, 5)
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        ticks = [step * 10.0**power for power in powers for step in steps]
        return cls(low, high, [tick for tick in ticks if low <= tick <= high], logarithmic=True)

    def across(self, value: float) -> float:
        low, at, high = map(math.log if self.logarithmic else float, (self.low, value, self.high))
        return round(100 * (at - low) / (high - low), 1)

    def down(self, value: float) -> float:
        return round(100 - self.across(value), 1)


def against_time(ranking: Ranking) -> dict[str, Any] | None:
    """Balanced accuracy against the time to label a photo. None unless two timed entries can be compared."""
    timed = [entry for entry in ranking.entries if entry.milliseconds > 0]
    if len(timed) < 2:
        return None
    x = Axis.of_ratios(entry.milliseconds for entry in timed)
    y = Axis.of_percents(bound for entry in timed for bound in entry.standing.interval)
    frontier: list[Entry] = []  # nothing is both better and quicker
    for entry in timed:
        if not frontier or entry.milliseconds < frontier[-1].milliseconds:
            frontier.append(entry)
    leaders = [entry for entry in timed if entry in ranking.leaders]
    labelled = sorted(leaders, key=lambda entry: entry not in frontier)[:_MOST_LABELS]
    heights, last = {}, -_LINE
    for left, entry in enumerate(sorted(labelled, key=timed.index)):
        heights[entry] = last = min(
            max(y.down(entry.standing.score), last + _LINE), 100 - _LINE * (len(labelled) - 1 - left)
        )
    close = (entry for entry in timed if not entry.standing.is_behind)
    quickest = min(close, key=lambda entry: entry.milliseconds, default=timed[0])
    return {"x": x, "y": y, "entries": timed, "frontier": frontier, "labels": heights, "quickest": quickest}


def against_specimens(points: list[Point]) -> dict[str, Any]:
    x = Axis.of_ratios(point.specimens.sum() for point in points)
    y = Axis.of_percents(bound for point in points for bound in point.outcome.balanced)
    return {"x": x, "y": y, "points": points}


def training(curve: pd.DataFrame | None) -> Iterator[dict[str, Any]]:
    """For each measure: its ranges, and a line for each split, in a square of 100 with y downwards."""
    if curve is None:
        return
    x, *measures = curve.columns.drop("split")
    for measure in measures:
        points = curve[[x, measure]].to_numpy(float)
        finite = np.isfinite(points).all(axis=1)
        if not finite.any():
            continue
        points, splits = points[finite], curve["split"].to_numpy()[finite]
        low, high = points.min(axis=0), points.max(axis=0)
        places = np.divide(points - low, high - low, out=np.full_like(points, 0.5), where=high > low)
        lines = [
            [f"{100 * a:.1f},{100 - 100 * b:.1f}" for a, b in places[splits == k]] for k in np.unique(splits)
        ]
        # The first point is given twice, so that a lone one shows as a dot.
        yield {"x": x, "y": measure, "low": low, "high": high, "lines": [" ".join(p[:1] + p) for p in lines]}
