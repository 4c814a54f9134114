"""Encode every image densely, with each split's dictionary."""

from pathlib import Path

import numpy as np

from matrec.core import storage
from matrec.core.checkpoint import Journal
from matrec.data.store import Store
from matrec.plan.job import Job
from matrec.steps.feature_folder import About, FeatureFolder, stored_splits
from matrec.steps.fitting import encode
from matrec.steps.inputs import Inputs, Seconds
from matrec.steps.task import Photos


def run(job: Job, inputs: Inputs, out: Path) -> Seconds:
    photos, folder, about, times = Photos.all_of(Store(inputs["images"])), FeatureFolder(out), About(), []
    with Journal(inputs.key) as journal:
        for split in stored_splits(inputs["dictionaries"]):
            estimator = job.estimator()
            vars(estimator).update(storage.load(inputs["dictionaries"] / f"split-{split}.safetensors"))
            features, seconds = encode(estimator, photos, journal, split)
            folder.write(split, features)
            folder.describe(split, estimator, about)
            times.append(seconds)
    folder.write_about(about)
    return {"encode": float(np.mean(times))}
