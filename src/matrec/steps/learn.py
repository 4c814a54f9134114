"""Learn an S3C dictionary, and its fast encoder, from each split's sample."""

import time
from pathlib import Path
from typing import Any

from matrec.core import storage
from matrec.core.checkpoint import Journal
from matrec.plan.job import Job
from matrec.s3c.dictionary import learn_state
from matrec.steps.inputs import Inputs, Seconds


def run(job: Job, inputs: Inputs, out: Path) -> Seconds:
    total = 0.0
    with Journal(inputs.key) as journal:
        for sample in sorted(inputs["samples"].glob("split-*")):
            state, seconds = journal.remember(sample.name, _learn, job, sample)
            storage.save(state, out / sample.name)
            total += seconds
    return {"fit": total}


def _learn(job: Job, sample: Path) -> tuple[dict[str, Any], float]:
    """Only what was learned is kept: the settings for encoding are the next step's to give."""
    assert job.recipe
    began = time.perf_counter()
    return learn_state(storage.load(sample), job.recipe.settings), time.perf_counter() - began
