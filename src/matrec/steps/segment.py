"""Learn a row's map inside each training set, and compare its maps of the test photos with their masks."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from matrec.core import storage
from matrec.core.checkpoint import Journal
from matrec.core.images import Image, select
from matrec.maps.labels import Labels
from matrec.maps.scoring import Overlaps, compare
from matrec.maps.segmenter import Segmenter
from matrec.maps.settings import no_dense_features
from matrec.maps.store import MaskStore
from matrec.maps.tiling import for_each_photo
from matrec.plan.job import Job
from matrec.steps.inputs import RESULT_FILE, Inputs, Seconds
from matrec.steps.task import Task


def run(job: Job, inputs: Inputs, out: Path) -> Seconds:
    store, splits = MaskStore(inputs["images"]), Task.of(inputs).splits.splits
    overlaps, fitting, mapping = Overlaps.empty(len(store), len(store.classes)), 0.0, 0.0

    def one_split(split: int) -> tuple[list[tuple[np.ndarray, Labels]], float, float]:
        began = time.perf_counter()
        segmenter = fit_segmenter(job, inputs, split)
        fitted = time.perf_counter()
        compared = compare_maps(lambda image: segmenter.map(image).labels, store, splits[split].test)
        return compared, fitted - began, time.perf_counter() - fitted

    with Journal(inputs.key) as journal:
        for split, (_, test) in enumerate(splits):
            compared, fit_seconds, map_seconds = journal.remember(f"split-{split}", one_split, split)
            fitting, mapping = fitting + fit_seconds, mapping + map_seconds
            for photo, (counts, thumbnail) in zip(test.tolist(), compared, strict=True):
                overlaps.add(photo, counts, thumbnail)
    storage.save(overlaps, out / RESULT_FILE)
    return {"fit": fitting, "map": mapping / sum(len(test) for _, test in splits)}


def fit_segmenter(job: Job, inputs: Inputs, split: int) -> Segmenter:
    store, task = MaskStore(inputs["images"]), Task.of(inputs)
    train = task.splits.splits[split].train
    segmenter = Segmenter(extractor=_extractor(job, inputs, task, split), **job.settings["segment"])
    return segmenter.fit(select(store.images, train), select(store.masks, train), store.classes)


def compare_maps(
    segment: Callable[[Image], Labels], store: MaskStore, photos: np.ndarray
) -> list[tuple[np.ndarray, Labels]]:
    """What `compare` gives for each of these photos."""

    def one(photo: int) -> tuple[np.ndarray, Labels]:
        return compare(store.masks[photo], segment(store.images[photo]), len(store.classes))

    return list(for_each_photo(one, photos.tolist(), store.areas[photos]))


def _extractor(job: Job, inputs: Inputs, task: Task, split: int) -> Any:
    """The row's method, fitted to what this split may learn from."""
    extractor = job.estimator()
    if not hasattr(extractor, "dense"):
        raise no_dense_features(job.name)
    if "dictionaries" in inputs.paths:
        files = (inputs["dictionaries"] / f"split-{number}.safetensors" for number in range(split, -1, -1))
        vars(extractor).update(storage.load(next(filter(Path.exists, files))))  # splits may share one
        return extractor
    sets = task.learning_sets()
    extractor.fit(sets[max(number for number in sets if number <= split)].images())
    return extractor.deployed() if hasattr(extractor, "deployed") else extractor
