"""Fitting a method and running it over photos, in pieces that an interrupted run does not repeat."""

import time
from dataclasses import replace
from typing import Any

import numpy as np

from matrec.core.checkpoint import Journal
from matrec.core.progress import progress
from matrec.steps.photo_cache import cached_features
from matrec.steps.task import Photos

PHOTOS_PER_CHECKPOINT = 1024


def fit_and_encode(estimator: Any, teachers: Photos, photos: Photos, key: str) -> tuple[Any, np.ndarray]:
    """The method fitted to `teachers`, and its features of `photos`. A call with the same `key` resumes."""
    if not estimator.learns:
        return estimator.fit(teachers.images()), cached_features(estimator, photos)[0]
    with Journal(key) as journal:
        estimator, _ = fit(estimator, teachers, journal, 0)
        return estimator, encode(estimator, photos, journal, 0)[0]


def fit(estimator: Any, teachers: Photos, journal: Journal, split: int) -> tuple[Any, float]:
    """The fitted estimator, and the seconds that fitting took."""

    def timed() -> tuple[dict[str, Any], float]:
        labels = teachers.for_each_image(teachers.store.labels)
        groups = None if teachers.groups is None else teachers.for_each_image(teachers.groups)
        began = time.perf_counter()
        estimator.fit(teachers.images(), labels, groups)
        return estimator, time.perf_counter() - began

    return journal.remember(split, timed)


def encode(estimator: Any, photos: Photos, journal: Journal, split: int) -> tuple[np.ndarray, float]:
    """One row for each photo, and the seconds that one took."""

    def timed(start: int) -> tuple[np.ndarray, float]:
        began = time.perf_counter()
        chunk = replace(photos, indices=photos.indices[start:][:PHOTOS_PER_CHECKPOINT])
        return chunk.apply(estimator.transform), time.perf_counter() - began

    estimator.transform(photos.images()[:1])  # loads code and weights outside the timing
    total = 0.0
    for start in progress(range(0, len(photos.indices), PHOTOS_PER_CHECKPOINT), "Encoding"):
        chunk, seconds = journal.remember((split, start), timed, start)
        if start == 0:
            features = np.empty((len(photos.indices), chunk.shape[1]), chunk.dtype)
        features[start : start + len(chunk)] = chunk
        total += seconds
    return features, total / len(features)
