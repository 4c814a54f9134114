"""Fit a descriptor or train a network on each split, and run it over the images."""

from pathlib import Path

import numpy as np

from matrec.core.checkpoint import Journal
from matrec.core.progress import progress
from matrec.data.store import Store
from matrec.plan.job import Job
from matrec.steps.feature_folder import About, FeatureFolder
from matrec.steps.fitting import encode, fit
from matrec.steps.inputs import Inputs, Seconds
from matrec.steps.photo_cache import cached_features
from matrec.steps.task import Photos, Task


def run(job: Job, inputs: Inputs, out: Path) -> Seconds:
    folder, about = FeatureFolder(out), About()
    if "splits" in inputs.paths:
        seconds = _for_each_split(job, inputs, folder, about)
    else:
        estimator = job.estimator()
        features, each = cached_features(estimator, Photos.all_of(Store(inputs["images"])))
        folder.write(0, features)
        folder.describe(0, estimator, about)
        seconds = {"encode": each}
    folder.write_about(about)
    return seconds


def _for_each_split(job: Job, inputs: Inputs, folder: FeatureFolder, about: About) -> Seconds:
    task, fitting, encoding = Task.of(inputs), [], []
    with Journal(inputs.key) as journal:
        for split, teachers in progress(task.learning_sets().items(), f"{job.name} splits"):
            estimator, fit_seconds = fit(job.estimator(), teachers, journal, split)
            if classifier := estimator.own_classifier():  # so only its answers for the test photos are needed
                embeddings, seconds = encode(
                    estimator, Photos(task.store, task.splits.splits[split].test), journal, split
                )
                features, about.classes = classifier.predict_proba(embeddings), classifier.classes_.tolist()
            else:
                features, seconds = encode(estimator, Photos.all_of(task.store), journal, split)
            folder.write(split, features)
            folder.describe(split, estimator, about)
            fitting.append(fit_seconds)
            encoding.append(seconds)
    return {"fit": sum(fitting), "encode": float(np.mean(encoding))}
