"""Stands for a row's features in a run on masks, where dense features are too large to keep."""

from pathlib import Path

from matrec.plan.job import Job
from matrec.steps.inputs import Inputs


def run(job: Job, inputs: Inputs, out: Path) -> None:
    pass
