"""Train a method on the images, and save it as a model file."""

from dataclasses import replace

from matrec.params import Params
from matrec.splits.protocols import split_for_model
from matrec.steps.train import train_model
from stages.common import ARTIFACTS, open_task, run


def main(params: Params, name: str) -> None:
    row = params.row(name)
    task = open_task(params, row)
    task = replace(task, splits=split_for_model(task.store, params["splits"]))
    model = train_model(params, row, params["export"].classifier, task)
    model.save(ARTIFACTS / "models" / f"{name}.matrec")


if __name__ == "__main__":
    run(main)
