"""Sample and whiten the training patches of each split."""

import time
from pathlib import Path

from matrec.core import storage
from matrec.plan.job import Job
from matrec.s3c.sampling import draw_sample
from matrec.steps.inputs import Inputs, Seconds
from matrec.steps.task import Task, check_patches_fit


def run(job: Job, inputs: Inputs, out: Path) -> Seconds:
    assert job.recipe
    task = Task.of(inputs)
    check_patches_fit(job.name, job.recipe.settings, task.store)
    began = time.perf_counter()
    for split, photos in task.learning_sets().items():
        storage.save(draw_sample(photos.images(), job.recipe.settings), out / f"split-{split}.safetensors")
    return {"fit": time.perf_counter() - began}
