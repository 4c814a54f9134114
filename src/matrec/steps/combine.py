"""Join the features of a combination's parts."""

from pathlib import Path

from matrec.plan.job import Job
from matrec.steps.feature_folder import About, FeatureFolder
from matrec.steps.inputs import Inputs, Seconds


def run(job: Job, inputs: Inputs, out: Path) -> Seconds:
    estimator, folder = job.estimator(), FeatureFolder(out)
    parts = [FeatureFolder(path) for path in inputs.paths.values()]
    for split in {split for part in parts for split in part.splits()}:
        folder.write(split, estimator.join([part.read(split) for part in parts]))
    folder.write_about(About())
    return {"fit": 0.0}  # beside which the parts' times are recorded
