"""Train a method on the images, and save it as a model file."""

from matrec.steps.export import train_model
from stages.common import ARTIFACTS, run

run("export", lambda runner, job: train_model(job, runner.inputs(job)).save(ARTIFACTS / job.output))
