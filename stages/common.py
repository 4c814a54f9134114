"""What every stage shares: the validated params, and where the artifacts lie."""

import sys
from collections.abc import Callable
from pathlib import Path

from matrec.core.program import as_program
from matrec.core.runtime import use_runtime
from matrec.core.settings import values_of
from matrec.data.store import Store
from matrec.params import Params, Row, load_params
from matrec.splits.splits import Splits
from matrec.steps.task import Task, check_patches_fit

ARTIFACTS = Path("artifacts")
STORES = {"images": ARTIFACTS / "images", "transfer": ARTIFACTS / "s3c/transfer"}
SPLITS = ARTIFACTS / "splits.json"
RESULTS = ARTIFACTS / "results"


def run(stage: Callable[..., None]) -> None:
    """Call `stage(params, *arguments)`. All of params.yaml is validated, whichever stage runs first."""
    with as_program():
        params = load_params(Path("params.yaml"))
        runtime = values_of(params["runtime"])
        with use_runtime(**runtime | {"checkpoints": runtime["checkpoints"] or f"{ARTIFACTS}/checkpoints"}):
            stage(params, *sys.argv[1:])


def open_task(params: Params, row: Row | None = None) -> Task:
    store = Store(STORES["images"])
    check_patches_fit(params.rows(), store)
    transfer = Store(STORES["transfer"]) if row and row.method.transfer else None
    return Task(store, Splits.load(SPLITS), transfer)


def mark_unused(out: Path) -> None:
    """Stand in for an output that this run has no use for. DVC warns of an empty folder."""
    out.mkdir(parents=True, exist_ok=True)
    (out / "unused").write_text("This run needs nothing here.\n")


def folder(row: Row, kind: str) -> Path:
    """Where a row's samples, dictionaries or features lie."""
    return ARTIFACTS / row.method.family / kind / row.name
