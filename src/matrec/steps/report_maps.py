"""From the selected rows' maps to the metrics and the HTML report."""

import shlex
from pathlib import Path

from matrec.core import storage
from matrec.maps.store import MaskStore
from matrec.plan.job import Job
from matrec.report.maps import MapComparison, MapRow, write_map_report
from matrec.steps.cache import timings
from matrec.steps.inputs import RESULT_FILE, Inputs
from matrec.steps.task import Task


def write_comparison(job: Job, inputs: Inputs, metrics: Path, report: Path) -> str:
    """Write every table and the page, and return the text to print."""
    settings = job.settings
    rows = {
        name: MapRow(
            settings=own,
            overlaps=storage.load(inputs[f"results/{name}"] / RESULT_FILE),
            seconds=timings(inputs.hashes[f"results/{name}"]),
            command=shlex.join(settings["commands"][name]),
        )
        for name, own in settings["rows"].items()
    }
    store, splits = MaskStore(inputs["images"]), Task.of(inputs).splits
    compared = MapComparison(store, splits, rows, settings["source"], settings["run"], settings["provenance"])
    return f"{write_map_report(compared, metrics, report)}\n\nReport: {report / 'report.html'}"
