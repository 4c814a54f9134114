"""From the selected rows' results to the metrics and the HTML report."""

import shlex
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from matrec.core import storage
from matrec.data.catalogue import DATASETS, is_subset
from matrec.plan.job import Job
from matrec.report import comparison
from matrec.report.write import write_report
from matrec.steps.cache import timings
from matrec.steps.inputs import RESULT_FILE, Inputs, Seconds
from matrec.steps.task import Task


def write_comparison(job: Job, inputs: Inputs, metrics: Path, report: Path) -> str:
    """Write every table, figure and page, and return the text to print."""
    task, settings = Task.of(inputs), job.settings
    store, splits = task.store, task.splits
    rows = [
        _read_row(name, own, inputs[f"results/{name}"], timings(inputs.hashes[f"results/{name}"]))
        for name, own in settings["rows"].items()
    ]
    compared = comparison.Comparison(
        dataset=store.name,
        synthetic=DATASETS[store.name].synthetic,
        protocol=splits.protocol,
        paths=store.paths,
        labels=store.labels,
        groups=splits.groups,
        image=store.whole,
        rows=rows,
        settings=settings["run"],
        train_command=lambda name, classifier: shlex.join(
            [*settings["commands"][name], "--classifier", classifier]
        ),
        subset=is_subset(store.name, store.labels.tolist()),
        source=settings["source"],
        photo_ids=store.ids,
        provenance=settings["provenance"] | {"images": len(store)},
        cautions=splits.cautions,
        searched=splits.searched,
        one_group=splits.one_group,
        conflicts=splits.conflicts,
    )
    return f"{write_report(compared, metrics, report)}\n\nReport: {report / 'report.html'}"


def _read_row(name: str, settings: dict[str, Any], folder: Path, seconds: Seconds) -> comparison.Row:
    result = storage.load(folder / RESULT_FILE)
    curves = [
        pd.DataFrame({"split": int(split)} | curve) for split, curve in result["about"]["curves"].items()
    ]
    features = seconds.get("read", np.nan) + seconds.get("encode", np.nan)
    return comparison.Row(
        name=name,
        settings=settings,
        predictions=pd.concat(map(pd.DataFrame, result["predictions"]), ignore_index=True),
        choices=pd.DataFrame(result.get("choices") or {"classifier": [], "split": []}),
        seconds_per_image={
            key.removeprefix("label "): features + own
            for key, own in seconds.items()
            if key.startswith("label ")
        },
        fit_seconds=seconds.get("fit", 0.0 if "encode" in seconds else np.nan),
        curve=pd.concat(curves, ignore_index=True) if curves else None,
        filters=result["filters"],
        projection=result.get("projection"),
        suspects=pd.DataFrame(result["suspects"]),
        smaller=[
            comparison.Refit(one.pop("specimens"), pd.DataFrame(one)) for one in result.get("smaller", [])
        ],
        ungrouped=pd.DataFrame(result["ungrouped"]) if result.get("ungrouped") else None,
    )
