"""The figures of each method and classifier, best first by balanced accuracy."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from matrec.core.errors import MatrecError
from matrec.report import standings
from matrec.report.comparison import Comparison, Row
from matrec.report.evidence import Evidence, Key, digest
from matrec.report.headline import ACCURACY, BALANCED, Outcome, Truth
from matrec.splits.folds import codes


@dataclass(eq=False)
class Entry:
    """One method with one classifier. Accuracies are in percent."""

    row: Row
    classifier: str
    predictions: pd.DataFrame
    outcome: Outcome
    standing: standings.Standing

    @property
    def name(self) -> str:
        return self.standing.name

    @property
    def accuracy(self) -> float:
        return float(self.outcome.accuracies.mean())

    @property
    def sd(self) -> float | None:
        return float(self.outcome.accuracies.std(ddof=1)) if self.outcome.splits.any() else None

    @property
    def milliseconds(self) -> float:
        """The time to label one photo; NaN if it was not measured."""
        return 1000 * self.row.seconds_per_image.get(self.classifier, np.nan)

    @cached_property
    def confusion(self) -> np.ndarray:
        """Counts over all splits, (true class, predicted class)."""
        outcome, count = self.outcome, len(self.outcome.classes)
        cells = outcome.truth.targets[outcome.photos] * count + outcome.answers
        return np.bincount(cells, minlength=count**2).reshape(count, count)

    @property
    def shares(self) -> np.ndarray:
        """The confusion matrix in percent of each true class; NaN for a class that was not tested."""
        return 100 * self.confusion / np.where(self.outcome.tested, self.outcome.tested, np.nan)[:, None]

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
    truth : Truth
    evidence : Evidence
    entries : list of Entry
        Best first; equal ones in the order they were given.
    leaders : list of Entry
        Each method's best entry, best first.
    """

    def __init__(self, comparison: Comparison):
        if not comparison.rows:
            raise MatrecError("There is nothing to report, because no method is selected. Select one.")
        self.comparison = comparison
        self.truth = Truth.of(comparison.labels, comparison.groups)
        rows = {row.name: row for row in comparison.rows}
        answers = {
            (row.name, str(classifier)): predictions
            for row in comparison.rows
            for classifier, predictions in row.predictions.groupby("classifier", sort=False)
        }
        outcomes = {key: self.outcome(predictions) for key, predictions in answers.items()}
        self.evidence = self._evidence(outcomes)
        self._standings = standings.standings(self.evidence)
        entries = {
            s.key: Entry(
                rows[s.key[0]], s.key[1], answers[s.key], replace(outcomes[s.key], choices=s.choices), s
            )
            for s in self._standings
        }
        self.entries = list(entries.values())
        self.leaders = [entries[standing.key] for standing in standings.leaders(self._standings)]
        self.winner = self.entries[0]
        self.rival = standings.rival(self._standings)
        tested = self.evidence.tested
        self.tested_photos, self.tested_specimens = tested.sum(), len(np.unique(self.truth.units[tested]))

    @property
    def classes(self) -> np.ndarray:
        return self.truth.classes

    @property
    def dataset(self) -> str:
        return self.evidence.title

    def outcome(self, predictions: pd.DataFrame) -> Outcome:
        photos, splits = predictions["image"].to_numpy(), codes(predictions["split"])
        return Outcome(self.truth, photos, splits, self.truth.indices(predictions["predicted"]))

    def cautions(self) -> list[str]:
        return self.winner.outcome.cautions() + self.comparison.cautions

    def verdict(self) -> str:
        if self.rival and not any(entry.outcome.beats_guessing for entry in self.entries):
            return "No method is shown to beat guessing, so their order may be luck."
        return standings.verdict(self._standings)

    def _evidence(self, outcomes: dict[Key, Outcome]) -> Evidence:
        comparison, first = self.comparison, next(iter(outcomes.values()))
        ids = comparison.paths if comparison.photo_ids is None else comparison.photo_ids
        return Evidence(
            dataset=comparison.dataset,
            protocol=comparison.protocol,
            photos=digest(ids, self.truth.targets),
            splits=digest(first.photos, first.splits),
            units=self.truth.units,
            tallies={
                measure: {key: outcome.tallies[measure] for key, outcome in outcomes.items()}
                for measure in (BALANCED, ACCURACY)
            },
            synthetic=comparison.synthetic,
            subset=comparison.subset,
            settings=comparison.settings,
            row_settings={row.name: row.settings for row in comparison.rows},
            provenance=comparison.provenance,
        )
