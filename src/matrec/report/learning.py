"""Accuracy against the number of training specimens: would more photos help, and of what?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from matrec.report.headline import BALANCED, Outcome, named
from matrec.report.ranking import Entry, Ranking
from matrec.report.statistics import SIGNIFICANCE, paired_difference

_SMALL_GAIN = 2  # points
_MOST_ADVISED = 3  # classes


@dataclass(frozen=True)
class Point:
    specimens: np.ndarray  # (classes,) in training, as a mean over splits
    outcome: Outcome


def curve(ranking: Ranking, entry: Entry) -> list[Point]:
    """From the fewest training specimens to all. Empty for a method that was not fitted again."""
    return [Point(refit.specimens, ranking.outcome(refit.predictions)) for refit in entry.row.smaller]


def best_with_curve(ranking: Ranking) -> Entry | None:
    return next((entry for entry in ranking.leaders if entry.row.smaller), None)


def advice(ranking: Ranking) -> str:
    """What the last step of the curve gained, and which classes lose the most."""
    sentences, entry = [], best_with_curve(ranking)
    if entry:
        before, last = curve(ranking, entry)[-2:]
        tallies = (point.outcome.tallies[BALANCED] for point in (last, before))
        gain, p_value = paired_difference(next(tallies), next(tallies), ranking.truth.units)
        if gain.value > 0 and p_value < SIGNIFICANCE:
            answer = "More specimens should help"
        elif gain.high < _SMALL_GAIN or last.outcome.balanced.value > 100 - _SMALL_GAIN:
            answer = "More specimens like these will add little"
        else:
            answer = "These photos cannot tell whether more specimens would help"
        sentences.append(
            f"{answer}: going from {before.specimens.sum():.0f} to {last.specimens.sum():.0f} in training "
            f"changed the balanced accuracy of {entry.name} by {gain.value:+.1f} points "
            f"({gain.low:+.1f} to {gain.high:+.1f})."
        )
    outcome = (entry or ranking.winner).outcome
    recalls, specimens = outcome.recalls, ranking.truth.specimens()
    weak = [k for k in np.argsort(recalls, kind="stable") if recalls[k] < outcome.balanced.value - 1]
    if weak:
        lines = (
            f"{ranking.classes[k]} ({recalls[k]:.0f}% found, {specimens[k]} specimens)"
            for k in weak[:_MOST_ADVISED]
        )
        sentences.append(f"There is most to gain in {named(lines)}.")
    return " ".join(sentences)


def overall(ranking: Ranking) -> pd.DataFrame:
    """A line for each point of each method's curve."""
    lines = [
        (ranking.dataset, entry.row.name, BALANCED, point.specimens.sum(), *point.outcome.balanced)
        for entry in sorted(ranking.leaders, key=lambda entry: entry.row.name)
        for point in curve(ranking, entry)
    ]
    columns = ["dataset", "method", "measure", "specimens", "value", "interval_low", "interval_high"]
    return pd.DataFrame(lines, columns=columns).round(2)


def by_class(ranking: Ranking) -> pd.DataFrame:
    """A line for each class at each point of the best curve."""
    entry = best_with_curve(ranking)
    lines = [
        (ranking.dataset, entry.row.name, entry.classifier, step, name, count, tested, *recall)
        for entry in ([entry] if entry else [])
        for step, point in enumerate(curve(ranking, entry))
        for name, count, tested, recall in zip(
            ranking.classes,
            point.specimens,
            point.outcome.tested,
            point.outcome.recall_intervals(),
            strict=True,
        )
    ]
    columns = ["dataset", "method", "classifier", "step", "class", "specimens", "tested", "recall"]
    return pd.DataFrame(lines, columns=[*columns, "interval_low", "interval_high"]).round(2)
