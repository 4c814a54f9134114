"""Train a method on the images, and save it as a model file."""

from stages.common import ARTIFACTS, run

run(
    "export",
    lambda runner, job: job.module().train_model(job, runner.inputs(job)).save(ARTIFACTS / job.output),
)
