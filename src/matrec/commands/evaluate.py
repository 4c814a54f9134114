"""The pipeline's comparison, without a checkout."""

from importlib import import_module
from pathlib import Path

from matrec.commands.outputs import check_output
from matrec.commands.workspace import workspace
from matrec.params import Params


def evaluate(params: Params, out: Path) -> str:
    """Compare the selected rows on shared splits, write the report into `out`, and return its table."""
    rows = params.rows()
    check_output(out, params.general.source, params.general.masks, kind="report")
    with workspace(params) as space:
        job = space.plan(rows).report(rows)
        return import_module(f"matrec.steps.{job.step}").write_comparison(job, space.inputs(job), out, out)
