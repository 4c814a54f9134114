"""Train a method on the images, and save it as a model file."""

from importlib import import_module

from matrec.plan.job import Job
from matrec.steps.runner import Runner
from stages.common import ARTIFACTS, run


def export(runner: Runner, job: Job) -> None:
    import_module(f"matrec.steps.{job.step}").train_model(job, runner.inputs(job)).save(
        ARTIFACTS / job.output
    )


run("export", export)
