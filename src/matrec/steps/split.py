"""Group the photos by specimen, and draw the splits that all methods share."""

from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import numpy as np

from matrec.core.errors import MatrecError
from matrec.core.settings import parse
from matrec.data.store import Store
from matrec.plan.job import Job
from matrec.plan.recipe import Recipe
from matrec.splits.protocols import draw_splits, split_for_model
from matrec.splits.settings import SplitSettings
from matrec.splits.specimens import Describe
from matrec.steps.inputs import SPLITS_FILE, Inputs
from matrec.steps.photo_cache import cached_features
from matrec.steps.task import Photos


def run(job: Job, inputs: Inputs, out: Path) -> None:
    store, settings = Store(inputs["images"]), parse(SplitSettings, job.settings["splits"])
    describe = describer(job.recipe, store)
    if job.settings["for_model"]:
        splits = split_for_model(store, settings, describe)
    else:
        splits = draw_splits(store, settings, job.settings["seed"], describe)
    splits.save(out / SPLITS_FILE)


def describer(recipe: Recipe | None, store: Store) -> Describe | None:
    """Gives the features in which look-alikes are sought, when it is called."""
    return cache(partial(_describe, recipe, store)) if recipe else None


def _describe(recipe: Recipe, store: Store) -> np.ndarray:
    def mean_features(weights: str | None) -> np.ndarray:
        extractor = recipe.build(weights=weights)
        features = cached_features(extractor, Photos.all_of(store))[0]
        return features[:, extractor.views().get("mean", slice(None))]

    if weights := recipe.settings["weights"]:
        with suppress(MatrecError):  # a single file may hold another backbone's weights
            return mean_features(weights)
    return mean_features(None)
