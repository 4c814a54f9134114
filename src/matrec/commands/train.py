"""From labelled photos to a model file."""

from pathlib import Path

from matrec.commands.outputs import check_output
from matrec.commands.workspace import workspace
from matrec.deep.processes import is_main_process
from matrec.params import Params, Row
from matrec.splits.protocols import split_for_model
from matrec.steps.task import Task
from matrec.steps.train import train_model


def train(params: Params, row: Row, classifier: str, out: Path) -> None:
    """Train, save, and say so."""
    check_output(out, params.general.source)
    with workspace(params) as space:
        store, transfer = space.stores([row])
        task = Task(store, split_for_model(store, params["splits"]), transfer)
        model = train_model(params, row, classifier, task)
    if not is_main_process():  # under torchrun, every process holds the same model
        return
    model.save(out)
    used, held_out = map(len, task.splits.splits[0])
    print(
        f"Trained {row.name} on {used} photos of {len(model.classes_)} classes"
        f"{f', leaving out the {held_out} test photos' if held_out else ''}. Model: {out}"
    )
