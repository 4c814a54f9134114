"""From one row's features to all that the report shows of it."""

import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from matrec.classify.suspects import find_suspects
from matrec.core import storage
from matrec.core.errors import MatrecError
from matrec.core.progress import progress
from matrec.core.settings import parse
from matrec.plan.job import Job
from matrec.splits.folds import codes
from matrec.splits.splits import Split
from matrec.steps import refits
from matrec.steps.feature_folder import FeatureFolder
from matrec.steps.inputs import RESULT_FILE, Inputs, Seconds
from matrec.steps.task import Task

Answers = dict[str, list[np.ndarray]]  # by classifier and split: probabilities, (test photos, classes)


def run(job: Job, inputs: Inputs, out: Path) -> Seconds:
    task, folder = Task.of(inputs), FeatureFolder(inputs["features"])
    about, classes = folder.read_about(), np.unique(task.store.labels)
    answers, findings, seconds = (
        _of_network(task, folder) if about.classes else _of_features(job, task, folder)
    )
    predictions = [
        {
            "classifier": name,
            "split": split,
            "image": task.splits.splits[split].test,
            "predicted": classes[probabilities.argmax(axis=1)],
            "probability": probabilities.max(axis=1),
        }
        for name, by_split in answers.items()
        for split, probabilities in enumerate(by_split)
    ]
    result = {"about": asdict(about), "predictions": predictions, "filters": folder.read_filters()}
    storage.save(result | findings, out / RESULT_FILE)
    return seconds


def _of_network(task: Task, folder: FeatureFolder) -> tuple[Answers, dict[str, Any], Seconds]:
    """A network has answered already."""
    answers = [folder.read(split) for split in folder.splits()]
    sums = np.zeros((len(task.store), answers[0].shape[1]))
    for (_, test), probabilities in zip(task.splits.splits, answers, strict=True):
        sums[test] += probabilities
    times = sums.sum(axis=1, keepdims=True)
    suspects = find_suspects(None, task.store.labels, probabilities=sums / np.where(times, times, np.nan))
    return {"network": answers}, {"suspects": suspects._asdict()}, {"label network": 0.0}


def _of_features(job: Job, task: Task, folder: FeatureFolder) -> tuple[Answers, dict[str, Any], Seconds]:
    """Fit each classifier inside each training set, and study the photos with the best."""
    from matrec.classify.evaluation import applicable, make_classifier  # slow, and a network needs none
    from matrec.classify.projection import project
    from matrec.classify.settings import ClassifySettings

    settings, seed = parse(ClassifySettings, job.settings["classify"]), job.settings["seed"]
    labels, splits = task.store.labels, task.splits
    views = {name: np.array(columns) for name, columns in folder.read_about().views.items()}
    if not (names := applicable(settings.classifiers, folder.read(0))):
        raise MatrecError(
            f"{job.name} gives signed features, which chi2 cannot take. Add linear to classify.classifiers."
        )

    def fit(name: str, split: int, train: np.ndarray, groups: np.ndarray | None, **fixed: Any) -> Any:
        classifier = make_classifier(name, settings, seed, job.settings["device"], views).set_params(**fixed)
        kept = None if groups is None else groups[train]
        return classifier.fit(folder.read(split)[train], labels[train], groups=kept)

    answers: Answers = {name: [] for name in names}
    choices, seconds = [], {f"label {name}": np.inf for name in names}
    fits = [(name, *split) for name in names for split in enumerate(splits.splits)]
    for name, split, (train, test) in progress(fits, "Classifying"):
        classifier = fit(name, split, train, splits.groups)
        choices.append({"classifier": name, "split": split} | classifier.choices_)
        began = time.perf_counter()
        answers[name].append(classifier.predict_proba(folder.read(split)[test]))
        seconds[f"label {name}"] = min(seconds[f"label {name}"], (time.perf_counter() - began) / len(test))
    best = max(names, key=lambda name: _mean_recall(task, answers[name]))

    def answer(split: int, photos: Split, groups: np.ndarray | None) -> np.ndarray:
        """Only C is chosen anew, which takes a fraction of the whole search."""
        own = [choice for choice in choices if choice["classifier"] == best]
        chosen = own[split % len(own)]  # without the groups, there may be more folds
        fixed = {key: chosen[key] for key in ("scaling", "gamma") if chosen.get(key)}
        fixed |= {"views": {chosen["view"]: views[chosen["view"]]}} if chosen.get("view") in views else {}
        return fit(best, split, photos.train, groups, **fixed).predict(folder.read(split)[photos.test])

    final = [np.unique(labels)[probabilities.argmax(axis=1)] for probabilities in answers[best]]
    features = folder.read(0)[:, views.get("mean", slice(None))]
    findings = {
        "choices": choices,
        "projection": project(features),
        "suspects": find_suspects(features, labels, splits.groups, seed)._asdict(),
        "smaller": refits.smaller(answer, labels, splits, final, seed),
        "ungrouped": refits.ungrouped(answer, splits),
    }
    return answers, findings, seconds


def _mean_recall(task: Task, answers: list[np.ndarray]) -> float:
    """In percent, rounded as the report rounds it when it ranks."""
    targets = codes(task.store.labels)[np.concatenate([test for _, test in task.splits.splits])]
    right, tested = np.concatenate(answers).argmax(axis=1) == targets, codes(targets)
    return round(100 * float(np.mean(np.bincount(tested, right) / np.bincount(tested))), 9)
