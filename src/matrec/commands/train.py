"""From labelled photos to a model file."""

from pathlib import Path

from matrec.commands.outputs import check_output
from matrec.commands.workspace import workspace
from matrec.deep.processes import is_main_process
from matrec.params import Params, Row
from matrec.steps.export import train_model
from matrec.steps.task import Task


def train(params: Params, row: Row, classifier: str, out: Path) -> None:
    """Train, save, and say so."""
    check_output(out, params.general.source)
    with workspace(params) as space:
        job = space.plan([row]).model(row, classifier)
        inputs = space.inputs(job)
        task, model = Task.of(inputs), train_model(job, inputs)
    if not is_main_process():  # under torchrun, every process holds the same model
        return
    model.save(out)
    used, held_out = map(len, task.splits.splits[0])
    print(
        f"Trained {row.name} on {used} photos of {len(model.classes_)} classes"
        f"{f', leaving out the {held_out} test photos' if held_out else ''}. Model: {out}"
    )
