"""The pipeline's comparison, without a checkout."""

from pathlib import Path

from matrec.commands.outputs import check_output
from matrec.commands.workspace import workspace
from matrec.core.fingerprint import code_fingerprint, fingerprint
from matrec.core.progress import progress
from matrec.params import Params, Row
from matrec.splits.protocols import draw_splits
from matrec.steps.classify import write_result
from matrec.steps.encode import feature_key, part_rows, write_features
from matrec.steps.features import FeatureFolder
from matrec.steps.report import write_comparison
from matrec.steps.task import Task


def evaluate(params: Params, out: Path) -> str:
    """Compare the selected rows on shared splits, write the report into `out`, and return its table."""
    rows = params.rows()
    check_output(out, params.general.source, folder=True)
    with workspace(params) as space:
        store, transfer = space.stores(rows)
        task = Task(store, draw_splits(store, params["splits"], params.general.seed), transfer)
        for row in progress(rows, "Methods"):
            features = FeatureFolder(_cached_features(row, task, space.cache / "features"))
            write_result(params, task, features, space.scratch / f"{row.name}.safetensors")
        return write_comparison(params, task, space.scratch, out, out)


def _cached_features(row: Row, task: Task, cache: Path) -> Path:
    folder = cache / fingerprint(code_fingerprint(), feature_key(row, task))
    if not folder.exists():
        write_features(row, task, folder, [_cached_features(part, task, cache) for part in part_rows(row)])
    return folder
