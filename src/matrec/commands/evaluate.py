"""The pipeline's comparison, without a checkout."""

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
        return job.module().write_comparison(job, space.inputs(job), out, out)
