"""How the results of one run differ from those of another, and whether that could be luck."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from matrec.report.compare.runs import Run
from matrec.report.evidence import Key
from matrec.report.statistics import SIGNIFICANCE, estimate, paired_difference, unpaired_difference


@dataclass(frozen=True)
class Difference:
    """An entry of `run` less one of the first run, in points."""

    run: Run
    keys: tuple[Key, Key]  # in the first run, and in this one
    scores: tuple[float, float]
    interval: tuple[float, float] | None = None  # None without evidence
    p_value: float | None = None  # None unless paired

    @property
    def gap(self) -> float:
        return self.scores[1] - self.scores[0]

    @property
    def is_real(self) -> bool:
        if self.p_value is not None:
            return self.p_value < SIGNIFICANCE
        return self.interval is not None and not self.interval[0] <= 0 <= self.interval[1]


@dataclass(frozen=True)
class Pair:
    """The first run, and one that is set against it."""

    base: Run
    run: Run

    @cached_property
    def units(self) -> np.ndarray | None:
        """The specimens, joined wherever either run joins them. None unless both tested the same photos."""
        first, second = self.base.evidence, self.run.evidence
        if not (first and second and first.photos == second.photos):
            return None
        if not np.array_equal(first.tested, second.tested):
            return None
        count = len(first.units)
        links = coo_array((np.ones(count), (first.units, count + second.units)), shape=(2 * count,) * 2)
        return connected_components(links, directed=False)[1][first.units]

    @cached_property
    def matches(self) -> list[tuple[Key, Key]]:
        """Like with like. Two rows, and two runs with nothing in common, also meet at their best."""
        base, run = self.base, self.run
        both_rows = base.row and run.row
        shared = [
            (a, b) for a in sorted(base.keys) for b in run.keys if a == b or (both_rows and a[1] == b[1])
        ]
        best = [(base.best, run.best)] if both_rows or not shared else []
        return list(dict.fromkeys(best + shared))

    def differences(self, measure: str) -> Iterator[Difference]:
        first, second = self.base.evidence, self.run.evidence
        for keys in self.matches:
            scores = self.base.scores[measure][keys[0]], self.run.scores[measure][keys[1]]
            if not (first and second):
                yield Difference(self.run, keys, scores)
                continue
            before, after = first.tallies[measure][keys[0]], second.tallies[measure][keys[1]]
            if self.units is None:
                gap = unpaired_difference(estimate(after, second.units), estimate(before, first.units))
                yield Difference(self.run, keys, scores, gap[1:])
            else:
                gap, p_value = paired_difference(after, before, self.units)
                yield Difference(self.run, keys, scores, gap[1:], p_value)

    def notes(self) -> Iterator[str]:
        """What the differences rest on, and what was left out."""
        base, run = self.base, self.run
        if base.evidence and run.evidence:
            both = f"{base.label} and {run.label}"
            if self.units is None:
                counts = base.evidence.tested.sum(), run.evidence.tested.sum()
                yield (
                    f"The test photos differ between {both}, or their labels do ({counts[0]:,} and "
                    f"{counts[1]:,} photos). Their differences are not paired, and may come from the photos."
                )
            else:
                tested = self.units[base.evidence.tested]
                split = "" if base.evidence.splits == run.evidence.splits else ", though in different splits"
                yield (
                    f"{both} were tested on the same {len(tested):,} photos of {len(np.unique(tested)):,} "
                    f"specimens{split}."
                )
        elif base.title != run.title:
            yield f"The test photos differ between {base.label} and {run.label}."
        for side, one in enumerate((base, run)):
            met = {keys[side] for keys in self.matches}
            rows = {key[0] for key in met}
            left = {" + ".join(key) if key[0] in rows else key[0] for key in one.keys if key not in met}
            if left and not (base.row or run.row):
                other = (run, base)[side]
                yield f"In {one.label} and not in {other.label}: {', '.join(sorted(left))}."


def sure_among(differences: list[Difference]) -> float:
    """The p-value below which a difference stays real when all are tested together (Holm's method).

    An entry whose answers did not change is no test.
    """
    p_values = sorted(one.p_value for one in differences if one.p_value not in (None, 1))
    failing = (p for rank, p in enumerate(p_values) if p * (len(p_values) - rank) >= SIGNIFICANCE)
    return next(failing, SIGNIFICANCE)
