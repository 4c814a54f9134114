"""The figures of each method and classifier, best first."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from matrec.core.errors import MatrecError
from matrec.report.comparison import Comparison, Row
from matrec.report.statistics import SIGNIFICANCE, interval, paired_p_value
from matrec.splits.folds import codes, split_units


@dataclass(eq=False)
class Entry:
    """One method with one classifier. Accuracies are in percent."""

    row: Row
    classifier: str
    predictions: pd.DataFrame
    accuracies: np.ndarray  # (splits,)
    balanced: float  # the mean recall of the classes
    interval: tuple[float, float]
    confusion: np.ndarray  # (true class, predicted class): counts over all splits
    credit: np.ndarray  # (specimens,), as in `statistics`
    p_value: float = 1.0  # of its gap to the winner

    @property
    def name(self) -> str:
        return f"{self.row.name} + {self.classifier}"

    @property
    def accuracy(self) -> float:
        return float(self.accuracies.mean())

    @property
    def sd(self) -> float | None:
        return float(self.accuracies.std(ddof=1)) if len(self.accuracies) > 1 else None

    @property
    def shares(self) -> np.ndarray:
        """The confusion matrix in percent of each true class; NaN for a class that was not tested."""
        tested = self.confusion.sum(axis=1, keepdims=True)
        return 100 * self.confusion / np.where(tested, tested, np.nan)

    @property
    def is_behind(self) -> bool:
        return self.p_value < SIGNIFICANCE

    def chosen(self, setting: str) -> list:
        """The distinct values that training chose for a setting, over the splits."""
        choices = self.row.choices
        if setting not in choices:
            return []
        return sorted(set(choices.loc[choices["classifier"] == self.classifier, setting].dropna()))


class Ranking:
    """Scores a comparison.

    Attributes
    ----------
    classes : array of shape (classes,)
    targets : array of shape (photos,)
        Indices into `classes`.
    entries : list of Entry
        Best first; equal ones in the order they were given.
    leaders : list of Entry
        Each method's best entry, best first.
    """

    def __init__(self, comparison: Comparison):
        if not comparison.rows:
            raise MatrecError("There is nothing to report, because no method is selected. Select one.")
        self.comparison = comparison
        self.classes, self.targets = np.unique(np.asarray(comparison.labels, str), return_inverse=True)
        self._specimens = split_units(self.targets, codes(comparison.groups))
        entries = [
            self._score(row, str(classifier), predictions)
            for row in comparison.rows
            for classifier, predictions in row.predictions.groupby("classifier", sort=False)
        ]
        self.entries = sorted(entries, key=lambda entry: -round(entry.accuracy, 9))
        self.winner = self.entries[0]
        leaders: dict[str, Entry] = {}
        for entry in self.entries:
            entry.p_value = paired_p_value(self.winner.credit, entry.credit)
            leaders.setdefault(entry.row.name, entry)
        self.leaders = list(leaders.values())
        tested = self.winner.predictions["image"].unique()
        self.tested_photos, self.tested_specimens = len(tested), len(np.unique(self._specimens[tested]))

    @property
    def dataset(self) -> str:
        """The data set's name, as it stands beside figures."""
        return self.comparison.dataset + " (synthetic)" * self.comparison.synthetic

    @property
    def rival(self) -> Entry | None:
        """The next best method, or with one method its next best classifier."""
        return next(iter(self.leaders[1:] or self.entries[1:]), None)

    def verdict(self) -> str:
        """Whether the winner's lead is real, in plain words."""
        winner, rival = self.winner, self.rival
        if rival is None:
            return f"Only {winner.name} was run, so there is no lead to test."
        lead = winner.accuracy - rival.accuracy
        if lead < 1e-9:
            return f"{winner.name} and {rival.name} are level. Take the one that is cheaper to run."
        gap = f"{winner.name} is {lead:.{1 if lead >= 0.1 else 2}f} points ahead of {rival.name}"
        if not rival.is_behind:
            return (
                f"The lead could be luck: {gap}, but two equally good methods differ by that much in "
                f"{100 * rival.p_value:.0f}% of tests like this one."
            )
        chance = "under 0.1" if rival.p_value < 0.001 else f"{100 * rival.p_value:.1f}"
        close = ", ".join(entry.name for entry in self.leaders[2:] if not entry.is_behind)
        caveat = f" Its lead over {close} is less even, and could be luck." if close else ""
        return (
            f"The lead is real: {gap}, and two equally good methods differ by that much in {chance}% of "
            f"tests like this one.{caveat}"
        )

    def _score(self, row: Row, classifier: str, predictions: pd.DataFrame) -> Entry:
        images, splits = predictions["image"].to_numpy(), codes(predictions["split"])
        true, predicted = self.targets[images], pd.Index(self.classes).get_indexer(predictions["predicted"])
        counts = np.zeros((splits.max() + 1, len(self.classes), len(self.classes)), int)
        np.add.at(counts, (splits, true, predicted), 1)
        right, tested = counts.diagonal(axis1=1, axis2=2), counts.sum(axis=2)  # (splits, classes)
        weights = 1 / (len(counts) * tested.sum(axis=1)[splits])
        weight, credit = (
            np.bincount(self._specimens[images], part, self._specimens.max() + 1)
            for part in (weights, weights * (true == predicted))
        )
        low, high = interval(credit, weight, len(np.unique(images)))
        recalls = (right / np.maximum(tested, 1)).sum(axis=1) / np.count_nonzero(tested, axis=1)
        return Entry(
            row=row,
            classifier=classifier,
            predictions=predictions.assign(correct=true == predicted),
            accuracies=100 * right.sum(axis=1) / tested.sum(axis=1),
            balanced=100 * float(recalls.mean()),
            interval=(100 * low, 100 * high),
            confusion=counts.sum(axis=0),
            credit=credit,
        )
