"""Training one method on a user's labelled photos, into a model that labels new ones."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from matrec.classify.evaluation import make_classifier
from matrec.classify.settings import ClassifySettings
from matrec.core.errors import MatrecError
from matrec.core.settings import parse, values_of
from matrec.data.catalogue import is_subset
from matrec.data.settings import CropSettings
from matrec.model.limits import fit_limits
from matrec.model.model import Model, check_threshold
from matrec.model.precision import Answers, check_enough, find_threshold
from matrec.plan.job import Job
from matrec.plan.recipe import Recipe
from matrec.report.headline import Outcome, Truth, scarce_classes
from matrec.splits.seen import remember
from matrec.steps.fitting import fit_and_encode
from matrec.steps.inputs import Inputs
from matrec.steps.split import describer
from matrec.steps.task import Photos, Task

LEAST_SIDE = 8  # pixels; a model refuses a smaller photo, unless it was trained on such


@dataclass
class Trained:
    model: Model
    summary: str
    remarks: list[str]

    def save(self, path: Path) -> None:
        """Write the model, and say what it is."""
        self.model.save(path)
        print(f"{self.summary} Model: {path}", *self.remarks, sep="\n")


def train_model(job: Job, inputs: Inputs) -> Trained:
    """Train on the one split that `split_for_model` gave."""
    task, settings, extractor = Task.of(inputs), job.settings, job.estimator()
    store, [(train, test)], precision = task.store, task.splits.splits, settings["precision"]
    labels, groups = store.labels[train], task.splits.groups[train]
    classifier, specimens = _classifier(job, extractor), Truth.of(labels, groups).units
    if precision:
        check_threshold(0, labels)
        check_enough(len(np.unique(specimens)), precision)
    extractor, features = fit_and_encode(extractor, task.learning_sets()[0], Photos(store, train), inputs.key)
    classifier = extractor.own_classifier() or classifier.fit(features, labels, groups=groups)
    judge, answers = fit_limits(
        extractor, classifier, features, labels, groups, settings["seed"], store.pieces
    )
    threshold = find_threshold(answers, specimens[answers.rows], precision) if precision else None
    search = job.inputs["splits"].recipe if task.splits.searched else None
    model = Model(
        method=settings["method"],
        crop=values_of(parse(CropSettings, settings["crop"])),
        levels=store.levels,
        extractor=_deployed(extractor),
        classifier=_deployed(classifier),
        novelty=judge,
        threshold=threshold and threshold.probability,
        least_side=min(LEAST_SIDE, store.smallest_side),
        seen=remember(store, task.splits, describer(search, store)),
        search=None if search is None else "own" if _same_method(search, job.recipe) else "default",
    )
    summary = f"Trained {model.method} on {len(train)} photos of {len(model.classes_)} classes"
    summary += f", a subset of {store.name}" * is_subset(store.name, store.labels.tolist())
    summary += f", leaving out the {len(test)} test photos" * bool(len(test))
    cautions = [*task.splits.cautions, *_cautions(answers, labels, groups)]
    remarks = [threshold.describe()] if threshold else []
    return Trained(model, f"{summary}.", remarks + [f"Caution: {caution}" for caution in cautions])


def _classifier(job: Job, extractor: Any) -> Any:
    """Unfitted. None for a network."""
    name, seed, device = (job.settings[key] for key in ("classifier", "seed", "device"))
    if not extractor.supervised:
        options = parse(ClassifySettings, job.settings["classify"])
        return make_classifier("linear" if name == "auto" else name, options, seed, device, extractor.views())
    if name not in ("auto", "network"):
        raise MatrecError(f"{job.name} is a network, which classifies by itself. Leave the classifier out.")
    if job.settings["precision"] and not extractor.validation:
        raise MatrecError("A precision is measured on held-out photos. Set train.validation above 0.")
    return None


def _deployed(part: Any) -> Any:
    """The form of a fitted part that is quickest to open."""
    return part.deployed() if hasattr(part, "deployed") else part


def _same_method(first: Recipe, second: Recipe | None) -> bool:
    return second is not None and (first.estimator, first.settings) == (second.estimator, second.settings)


def _cautions(answers: Answers, labels: np.ndarray, groups: np.ndarray) -> list[str]:
    """Those of the held-out answers. Settings were chosen on them, so their figures are not given."""
    lines = []
    if len(answers.rows):
        tested, its_groups = labels[answers.rows], groups[answers.rows]
        outcome = Outcome.of(tested, np.where(answers.right, tested, ""), its_groups)
        lines = [line for line in outcome.cautions() if line not in scarce_classes(tested, its_groups)]
    return lines + scarce_classes(labels, groups)
