"""A saved model on new labelled photos."""

from pathlib import Path

import numpy as np

from matrec.commands.workspace import workspace
from matrec.core.errors import MatrecError, listing
from matrec.data.catalogue import DATASETS
from matrec.model.model import load_model
from matrec.params import Params
from matrec.splits.protocols import given_splits
from matrec.steps.task import Photos


def score(params: Params, model_file: Path) -> str:
    """Accuracy and recalls, as text. Of a source with its own split, only the test photos count."""
    model = load_model(model_file, params.general.device)
    with workspace(params) as space:
        store = space.images(model)
        given = given_splits(store)
        photos = Photos(store, given[0].test if given else np.arange(len(store)))
        labels = store.labels[photos.indices]
        if strangers := np.setdiff1d(labels, model.classes_).tolist():
            raise MatrecError(
                f"The model does not know these classes:{listing(strangers)}\n"
                f"Remove them, or rename them to one of:{listing(model.classes_, most=100)}"
            )
        correct = model.label_features(photos.apply(model.extractor.transform)).labels == labels
    names, classes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    recalls = np.bincount(classes, correct) / counts
    kind = "synthetic " * DATASETS[store.name].synthetic + "test " * bool(given)
    width = max(map(len, ["class", *names]))
    return "\n".join(
        [
            f"Accuracy: {correct.mean():.1%} ({correct.sum()} of {len(correct)} {kind}photos)",
            f"Balanced accuracy: {recalls.mean():.1%}\n",
            f"{'class':<{width}}  photos  recall",
            *(f"{n:<{width}}  {c:>6}  {r:>6.1%}" for n, c, r in zip(names, counts, recalls, strict=True)),
        ]
    )
