"""The chart of `--x`: accuracy against the setting that was swept."""

import io
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.figure import Figure

from matrec.core.errors import MatrecError, listing
from matrec.report.compare import changes
from matrec.report.compare.account import datasets, shared_measures
from matrec.report.compare.runs import Run, same
from matrec.report.evidence import Key, plain
from matrec.report.statistics import estimate

CREATOR = "matrec compare"  # in each chart's file
_METADATA: dict[str, dict[str, Any]] = {
    "png": {"Software": CREATOR},
    "pdf": {"Creator": CREATOR, "CreationDate": None},
    "svg": {"Creator": CREATOR, "Date": None},
}
KINDS = tuple(_METADATA)


def chart(runs: list[Run], setting: str, kind: str) -> bytes:
    """A file of one of `KINDS`, with a line for each method."""
    values, measure = swept_values(runs, setting), shared_measures(runs)[0]
    numeric = all(isinstance(value, int | float) and not isinstance(value, bool) for value in values)
    names = list(dict.fromkeys(map(plain, values)))
    places = np.array(values if numeric else [names.index(plain(value)) for value in values], float)
    with style.context(["default", {"text.parse_math": False, "svg.hashsalt": "matrec"}]):
        figure = Figure((7, 4.2), dpi=150, layout="constrained")
        axes = figure.add_subplot(xlabel=setting, ylabel=f"{measure} (%), with 95% interval")
        if numeric and 0 < 8 * places.min() <= places.max():
            axes.set_xscale("log")
            axes.minorticks_off()
        for name, keys in lines(runs, measure).items():
            points = [(places[k], *_figure(runs[k], measure, key)) for k, key in keys.items()]
            x, y, low, high = np.transpose(sorted(points))
            axes.errorbar(x, y, [y - low, high - y], marker="o", capsize=3, elinewidth=0.7, label=name)
        axes.set_xticks(places, list(map(plain, values)))
        axes.set_title(datasets(runs), fontsize=10, wrap=True)
        axes.grid(color="0.92")
        figure.legend(loc="outside right upper", frameon=False)
        figure.savefig(file := io.BytesIO(), format=kind, metadata=_METADATA[kind])
    return file.getvalue()


def swept_values(runs: list[Run], setting: str) -> list[Any]:
    """Each run's value. A chosen row's own comes before its run's."""
    leaf = setting.split(".")[-1]
    trees = [
        {key: own.get(leaf, value) for key, value in run.settings.items() if key == setting} | own
        if (own := run.row_settings(run.row or ""))
        else run.settings
        for run in runs
    ]
    differing = changes.settings(runs)
    if all(setting in tree for tree in trees):
        found = [[tree[setting] for tree in trees]]
    else:
        found = [values for key, values in differing.items() if key.endswith((f".{setting}", f": {setting}"))]
    if len(found) != 1 or all(same(value, found[0][0]) for value in found[0]):
        others = f"These do:{listing(differing)}" if differing else "None does."
        raise MatrecError(f"--x {setting} does not name one setting that differs between the runs. {others}")
    return found[0]


def lines(runs: list[Run], measure: str) -> dict[str, dict[int, Key]]:
    """For each method, the entry of each run: with the classifier that is in most, then best on average."""
    as_one = all(run.row for run in runs)
    methods: dict[str, dict[str, dict[int, Key]]] = {}
    for number, run in enumerate(runs):
        for key in run.keys:
            method = ", ".join(dict.fromkeys(str(run.row) for run in runs)) if as_one else key[0]
            methods.setdefault(method, {}).setdefault(key[1], {})[number] = key

    def merit(keys: dict[int, Key]) -> tuple[int, float]:
        return len(keys), sum(runs[number].scores[measure][key] for number, key in keys.items())

    best = {
        method: max(options.items(), key=lambda one: merit(one[1])) for method, options in methods.items()
    }
    return {
        classifier if as_one and "," in method else f"{method} + {classifier}": keys
        for method, (classifier, keys) in best.items()
    }


def _figure(run: Run, measure: str, key: Key) -> tuple[float, float, float]:
    if run.evidence is None:
        return run.scores[measure][key], np.nan, np.nan
    score, low, high = estimate(run.evidence.tallies[measure][key], run.evidence.units)
    return score, min(low, score), max(high, score)
