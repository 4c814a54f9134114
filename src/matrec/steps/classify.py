"""From one row's features to its predictions for the test photos of every split."""

import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from matrec.core import storage
from matrec.core.errors import MatrecError
from matrec.core.progress import progress
from matrec.core.settings import parse
from matrec.plan.job import Job
from matrec.steps.feature_folder import FeatureFolder
from matrec.steps.inputs import RESULT_FILE, Inputs, Seconds
from matrec.steps.task import Task


def run(job: Job, inputs: Inputs, out: Path) -> Seconds:
    """Save all that the report shows of this row."""
    task, folder = Task.of(inputs), FeatureFolder(inputs["features"])
    about = folder.read_about()
    if about.classes:  # a network has answered already
        answers = [
            ("network", split, np.array(about.classes), folder.read(split)) for split in folder.splits()
        ]
        extras, seconds = {"choices": [], "projection": None}, {"label network": 0.0}
    else:
        answers, extras, seconds = _classify(job, task, folder)
    predictions = [
        {
            "classifier": name,
            "split": split,
            "image": task.splits.splits[split].test,
            "predicted": classes[probabilities.argmax(axis=1)],
            "probability": probabilities.max(axis=1),
        }
        for name, split, classes, probabilities in answers
    ]
    result = {"about": asdict(about), "predictions": predictions, "filters": folder.read_filters()}
    storage.save(result | extras, out / RESULT_FILE)
    return seconds


def _classify(job: Job, task: Task, folder: FeatureFolder) -> tuple[list[Any], dict[str, Any], Seconds]:
    """Fit each classifier inside each training set."""
    from matrec.classify.evaluation import applicable, make_classifier  # slow, and a network needs none
    from matrec.classify.projection import project
    from matrec.classify.settings import ClassifySettings

    settings, labels, groups = (
        parse(ClassifySettings, job.settings["classify"]),
        task.store.labels,
        task.splits.groups,
    )
    if not (names := applicable(settings.classifiers, folder.read(0))):
        raise MatrecError(
            f"{job.name} gives signed features, which chi2 cannot take. Add linear to classify.classifiers."
        )
    answers, choices, seconds = [], [], {f"label {name}": np.inf for name in names}
    for name, split, (train, test) in progress(
        [(name, *split) for name in names for split in enumerate(task.splits.splits)], "Classifying"
    ):
        features = folder.read(split)
        classifier = make_classifier(name, settings, job.settings["seed"], job.settings["device"])
        classifier.fit(features[train], labels[train], groups=groups[train])
        choices.append({"classifier": name, "split": split} | classifier.choices_)
        began = time.perf_counter()
        answers.append((name, split, classifier.classes_, classifier.predict_proba(features[test])))
        seconds[f"label {name}"] = min(seconds[f"label {name}"], (time.perf_counter() - began) / len(test))
    return answers, {"choices": choices, "projection": project(folder.read(0))}, seconds
