"""A saved model on new labelled photos."""

import numpy as np

from matrec.commands.workspace import workspace
from matrec.core.errors import MatrecError
from matrec.data.catalogue import DATASETS, is_subset
from matrec.data.names import folded
from matrec.data.store import Store
from matrec.model.model import Details, Model
from matrec.params import Params, optional_path
from matrec.plan.graph import Plan
from matrec.report.headline import Outcome, named
from matrec.splits.protocols import given_splits
from matrec.splits.seen import seen_before
from matrec.splits.specimens import Describe, find_specimens
from matrec.steps.split import describer
from matrec.steps.task import Photos


def score(params: Params, model: Model, threshold: float | None = None) -> str:
    """Figures and cautions, as text. Of a source with its own split, only the test photos count."""
    if optional_path(params.general.masks):
        from matrec.commands.masks import score_maps

        return score_maps(params, model, threshold)
    if hasattr(model, "legend"):
        raise MatrecError("This model learned from masks. Give the photos' masks with --masks.")
    threshold = model.threshold_for(threshold)
    with workspace(params) as space:
        store = space.images(model)
        given = given_splits(store)
        rows = given[0].test if given else np.arange(len(store))
        if model.search == "own":  # the features of all photos serve the search for look-alikes too
            everything = Photos.all_of(store).apply(model.extractor.transform)
            features, columns = everything[rows], model.extractor.views().get("mean", slice(None))
            groups, cautions = _specimens(params, model, store, rows, lambda: everything[:, columns])
        else:
            features = Photos(store, rows).apply(model.extractor.transform)
            describe = describer(Plan(params, []).splits().recipe, store)
            groups, cautions = _specimens(params, model, store, rows, describe)
    labels, details = _in_spelling_of(model.classes_, store.labels[rows]), model.explain(features, threshold)
    best, known = model.classes_[details.probabilities.argmax(axis=1)], np.isin(labels, model.classes_)
    kind = "synthetic " * DATASETS[store.name].synthetic + "test " * bool(given)
    lines = []
    if known.any():
        outcome = Outcome.of(labels[known], best[known], groups[known])
        balanced, accuracy, guessing = outcome.figures()
        lines += [accuracy.replace(" photos", f" {kind}photos"), balanced, guessing]
        cautions += outcome.cautions()
    if absent := np.setdiff1d(model.classes_, labels).tolist():
        cautions.append(f"Not tested: {named(absent)}.")
    if is_subset(store.name, store.labels.tolist()):
        cautions.append(f"These photos are a subset of {store.name}.")
    unfamiliar = details.familiarity < model.novelty.limit_
    if not known.all():
        lines.append(
            f"Left out of the accuracy: {np.sum(~known)} photos of classes that the model lacks "
            f"({named(np.unique(labels[~known]))}). It finds {unfamiliar[~known].sum()} of them unfamiliar."
        )
    if threshold is not None:
        lines.append(_at_threshold(threshold, details, labels))
    table = _table(labels, best, known, None if threshold is None else details.reasons != "")
    return "\n".join([*lines, "", *table, *[""] * bool(cautions), *(f"Caution: {c}" for c in cautions)])


def _in_spelling_of(classes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    spellings = {folded(name): name for name in classes}
    return np.array([label if label in classes else spellings.get(folded(label), label) for label in labels])


def _specimens(
    params: Params, model: Model, store: Store, rows: np.ndarray, describe: Describe | None
) -> tuple[np.ndarray, list[str]]:
    """The specimen of each of `rows`, and cautions if the model was trained on them."""
    cautions = []
    try:
        groups = find_specimens(store, params["splits"], describe).groups
    except MatrecError as error:
        groups, describe = find_specimens(store, params["splits"], None).groups, None
        cautions.append(f"Look-alike photos were not searched for. {error}")
    if model.seen is None:
        cautions.append("This model keeps no record of its training photos, so copies of them go unnoticed.")
    else:
        cautions += seen_before(model.seen, store, rows, describe)
    return groups[rows], cautions


def _at_threshold(threshold: float, details: Details, labels: np.ndarray) -> str:
    answered = details.reasons == ""
    text = f"At a threshold of {threshold:.4g}, {np.sum(~answered)} of {len(labels)} photos are unknown."
    right = (details.labels == labels)[answered]
    return (
        f"{text} Precision on the rest: {right.mean():.1%} ({right.sum()} of {len(right)})"
        if len(right)
        else text
    )


def _table(labels: np.ndarray, best: np.ndarray, known: np.ndarray, unknown: np.ndarray | None) -> list[str]:
    width = max(map(len, ["class", *labels]))
    lines = [f"{'class':<{width}}  photos  recall" + "  unknown" * (unknown is not None)]
    for name in np.unique(labels):
        own = labels == name
        recall = f"{np.mean(best[own] == name):.1%}" if known[own][0] else "-"
        turned_away = "" if unknown is None else f"  {unknown[own].mean():>7.1%}"
        lines.append(f"{name:<{width}}  {own.sum():>6}  {recall:>6}{turned_away}")
    return lines
