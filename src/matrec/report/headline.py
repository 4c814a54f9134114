"""What a set of answers is worth, in the words that `evaluate`, `train` and `score` share."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from matrec.report.statistics import Estimate, Tally, estimate
from matrec.splits.folds import codes, groups_per_class, members, split_units

BALANCED, ACCURACY = "balanced accuracy", "accuracy"

_FEW_SPECIMENS = 5
_SELDOM = 25  # percent
_MOST_NAMED = 8


@dataclass(frozen=True, eq=False)
class Truth:
    """The classes of some photos, and which of them count as one specimen."""

    classes: np.ndarray  # (classes,)
    targets: np.ndarray  # (photos,) indices into classes
    units: np.ndarray  # (photos,)

    @classmethod
    def of(cls, labels: ArrayLike, groups: ArrayLike | None = None) -> Self:
        classes, targets = np.unique(np.asarray(labels, str), return_inverse=True)
        units = np.arange(len(targets)) if groups is None else split_units(targets, codes(groups))
        return cls(classes, targets, units)

    def indices(self, labels: ArrayLike) -> np.ndarray:
        """The class of each label, or -1 for one that is no class."""
        labels = np.asarray(labels, str)
        places = np.searchsorted(self.classes, labels).clip(max=len(self.classes) - 1)
        return np.where(self.classes[places] == labels, places, -1)

    def specimens(self, photos: np.ndarray | slice = slice(None)) -> np.ndarray:
        """How many specimens of each class these photos show, (classes,)."""
        counts = groups_per_class(self.targets[photos], self.units[photos])
        return np.pad(counts, (0, len(self.classes) - len(counts)))


@dataclass(frozen=True, eq=False)
class Outcome:
    """The answers of one method and classifier, over all splits. Figures are in percent."""

    truth: Truth
    photos: np.ndarray  # (answers,)
    splits: np.ndarray  # (answers,) numbered from 0
    answers: np.ndarray  # (answers,) indices into the classes, or -1
    choices: int = 1  # among how many it may have been picked as the best

    @classmethod
    def of(cls, labels: ArrayLike, predicted: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """One answer for each photo. An answer that is no label, such as "unknown", is wrong."""
        truth = Truth.of(labels, groups)
        photos = np.arange(len(truth.targets))
        return cls(truth, photos, np.zeros_like(photos), truth.indices(predicted))

    @property
    def classes(self) -> np.ndarray:
        return self.truth.classes

    @cached_property
    def correct(self) -> np.ndarray:
        return self.answers == self.truth.targets[self.photos]

    @cached_property
    def tested(self) -> np.ndarray:
        """Answers asked of each class."""
        return np.bincount(self.truth.targets[self.photos], minlength=len(self.classes))

    @cached_property
    def found(self) -> np.ndarray:
        return np.bincount(self.truth.targets[self.photos[self.correct]], minlength=len(self.classes))

    @property
    def specimens(self) -> np.ndarray:
        """Those that were tested, of each class."""
        return self.truth.specimens(self.photos)

    @property
    def recalls(self) -> np.ndarray:
        """NaN for a class that was not tested."""
        return 100 * self.found / np.where(self.tested, self.tested, np.nan)

    @property
    def accuracies(self) -> np.ndarray:
        """Of each split."""
        return 100 * np.bincount(self.splits, self.correct) / np.bincount(self.splits)

    @property
    def guessing(self) -> float:
        """The balanced accuracy of any rule that does not look at the photo."""
        return 100 / np.count_nonzero(self.tested)

    @cached_property
    def tallies(self) -> dict[str, Tally]:
        """The mean of the recalls, pooled over splits; and the mean of the splits' accuracies."""

        def tally(weights: np.ndarray, parts: np.ndarray | None) -> Tally:
            count = len(self.truth.targets)
            hits, totals = (np.bincount(self.photos, x, count) for x in (weights * self.correct, weights))
            return Tally(hits[:, None], totals[:, None], parts, self._inflation())

        return {
            BALANCED: tally(np.ones(len(self.photos)), self.truth.targets[:, None]),
            ACCURACY: tally(1 / np.bincount(self.splits)[self.splits], None),
        }

    @cached_property
    def balanced(self) -> Estimate:
        return estimate(self.tallies[BALANCED], self.truth.units, self.choices)

    @cached_property
    def accuracy(self) -> Estimate:
        return estimate(self.tallies[ACCURACY], self.truth.units, self.choices)

    @property
    def beats_guessing(self) -> bool:
        return self.balanced.low > self.guessing

    def recall_intervals(self) -> list[Estimate]:
        whole, units = self.tallies[BALANCED], self.truth.units
        return [
            estimate(Tally(whole.hits[own], whole.totals[own], inflation=whole.inflation), codes(units[own]))
            for own in members(self.truth.targets)
        ]

    def always(self) -> str:
        """The accuracy of always answering the largest class; "" if the classes are about equal."""
        shares = 100 * np.bincount(self.truth.targets, self.tallies[ACCURACY].shares[1]).round(9)
        sentence = f"Always answering '{self.classes[shares.argmax()]}' scores {shares.max():.1f}% accuracy."
        return sentence if shares.max() > self.guessing + 1 else ""

    def figures(self) -> list[str]:
        counted = f"{self.correct.sum()} of {len(self.photos)} photos"
        over = f"mean of {self.splits.max() + 1} splits" if self.splits.any() else counted
        return [
            "Balanced accuracy: {:.1f}% (95% interval {:.1f} to {:.1f})".format(*self.balanced),
            f"Accuracy: {self.accuracy.value:.1f}% ({over})",
            f"Guessing scores {self.guessing:.1f}% balanced accuracy. {self.always()}".rstrip(),
        ]

    def cautions(self) -> list[str]:
        """What a reader of the figures must know before relying on them."""
        lines = []
        if np.count_nonzero(self.tested) == 1:
            lines.append(
                "Only one class was tested, so a model that always gives that answer would be perfect."
            )
        elif not self.beats_guessing:
            lines.append("These photos do not show that it does better than guessing.")
        if len(never := np.flatnonzero(self.recalls == 0)):
            counts = (f"{self.classes[k]} (0 of {self.tested[k]})" for k in never)
            lines.append(f"Never found: {named(counts)}.")
        seldom = np.flatnonzero((self.recalls > 0) & (self.recalls < _SELDOM))
        if len(seldom) and self.beats_guessing:
            counts = (f"{self.classes[k]} ({self.found[k]} of {self.tested[k]})" for k in seldom)
            lines.append(f"Seldom found: {named(counts)}.")
        if (self.tested == 0).any():
            lines.append(f"Not tested: {named(self.classes[self.tested == 0])}.")
        return lines + _scarce(self.classes, self.specimens)

    def _inflation(self) -> float:
        """Where splits swap training and test photos, a chance likeness of two photos is counted twice.

        That doubles the variance of a guesser's score, and leaves that of a sure method alone.
        """
        if len(self.photos) == len(np.unique(self.photos)) * (self.splits.max() + 1):
            return 1.0
        return 1 + min(1.0, (100 - float(np.nanmean(self.recalls))) / max(100 - self.guessing, 1))


def scarce_classes(labels: ArrayLike, groups: ArrayLike | None = None) -> list[str]:
    """The caution about classes of few specimens, if there are any."""
    truth = Truth.of(labels, groups)
    return _scarce(truth.classes, truth.specimens())


def named(items: Iterable[object]) -> str:
    """Items for a sentence, cut short."""
    names = list(map(str, items))
    return ", ".join(names[:_MOST_NAMED]) + f" and {len(names) - _MOST_NAMED} more" * (
        len(names) > _MOST_NAMED
    )


def _scarce(classes: np.ndarray, specimens: np.ndarray) -> list[str]:
    few = np.flatnonzero((specimens > 0) & (specimens < _FEW_SPECIMENS))
    which = "each class" if len(few) == len(classes) else named(f"{classes[k]} ({specimens[k]})" for k in few)
    return [f"Fewer than {_FEW_SPECIMENS} specimens stand for {which}: too few to rely on."] * bool(len(few))
