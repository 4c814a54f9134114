"""Training one method on a user's labelled photos, into a model that labels new ones."""

from matrec.classify.evaluation import make_classifier
from matrec.classify.settings import ClassifySettings
from matrec.core.errors import MatrecError
from matrec.core.settings import parse, values_of
from matrec.data.settings import CropSettings
from matrec.model.model import Model
from matrec.model.novelty import NoveltyDetector
from matrec.plan.job import Job
from matrec.steps.fitting import fit_and_encode
from matrec.steps.inputs import Inputs
from matrec.steps.task import Photos, Task


def train_model(job: Job, inputs: Inputs) -> Model:
    """Train on the one split that `split_for_model` gave."""
    task, settings, extractor = Task.of(inputs), job.settings, job.estimator()
    store, [(train, _)], name = task.store, task.splits.splits, settings["classifier"]
    if not extractor.supervised:
        options = parse(ClassifySettings, settings["classify"])
        classifier = make_classifier(
            "linear" if name == "auto" else name, options, settings["seed"], settings["device"]
        )
    elif name not in ("auto", "network"):
        raise MatrecError(f"{job.name} is a network, which classifies by itself. Leave the classifier out.")
    extractor, features = fit_and_encode(extractor, task.learning_sets()[0], Photos(store, train), inputs.key)
    labels, groups = store.labels[train], task.splits.groups[train]
    return Model(
        method=settings["method"],
        crop=values_of(parse(CropSettings, settings["crop"])),
        white=store.white,
        extractor=extractor,
        classifier=extractor.own_classifier() or classifier.fit(features, labels, groups=groups),
        novelty=NoveltyDetector(seed=settings["seed"]).fit(features, labels, groups),
    )
