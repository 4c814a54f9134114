"""Features that learn nothing, kept by photo: other labels, splits or company do not change them."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from matrec.core.device import describe_device
from matrec.core.files import atomic, cache_folder
from matrec.core.progress import progress
from matrec.core.storage import fitted_state
from matrec.plan.code import code_of
from matrec.plan.memo import digest
from matrec.plan.recipe import Recipe
from matrec.steps.cache import touch
from matrec.steps.task import Photos

PHOTOS_PER_FILE = 1024

Batch = dict[str, np.ndarray]  # the hashes, features and seconds of some photos


def cached_features(extractor: Any, photos: Photos) -> tuple[np.ndarray, float]:
    """One row for each photo, and the seconds that one took. Each part of a combination is kept apart."""
    if hasattr(extractor, "parts"):
        parts = getattr(extractor, "parts_", None) or extractor.parts()
        features, seconds = zip(*(cached_features(part, photos) for part in parts), strict=True)
        return extractor.join(list(features)), sum(seconds)
    device = describe_device(getattr(extractor, "device", "cpu"))  # `auto` may differ between machines
    key = digest([Recipe.of_estimator(extractor).key(), code_of(__name__).source, device])
    folder = cache_folder() / "photos" / key
    hashes, first, same = np.unique(
        photos.store.hashes[photos.indices], return_index=True, return_inverse=True
    )
    table, times, done = None, np.empty(len(hashes)), np.zeros(len(hashes), bool)

    def batches() -> Iterator[Batch]:
        yield from _stored(folder, hashes)
        if not done.all():
            yield from _extracted(
                extractor, replace(photos, indices=photos.indices[np.sort(first[~done])]), folder
            )

    for batch in batches():
        if table is None:
            table = np.empty((len(hashes), batch["features"].shape[1]), np.float32)
        rows = np.searchsorted(hashes, batch["hashes"])
        table[rows], times[rows], done[rows] = batch["features"], batch["seconds"], True
    assert table is not None
    return table[same], float(np.nan if np.isnan(times).all() else np.nanmean(times))


def _stored(folder: Path, hashes: np.ndarray) -> Iterator[Batch]:
    for file in sorted(folder.glob("*.npz")):
        with np.load(file) as stored:
            if (wanted := np.isin(stored["hashes"], hashes)).any():
                touch(file)
                yield {name: values[wanted] for name, values in stored.items()}


def _extracted(extractor: Any, photos: Photos, folder: Path) -> Iterator[Batch]:
    """Each batch is saved as it ends, so an interrupted run goes on from there."""
    if not fitted_state(extractor):
        extractor.fit(photos.images())
    first, *others = np.split(photos.indices, range(1, len(photos.indices), PHOTOS_PER_FILE))
    for indices in progress([first, *others], "Features"):
        began = time.perf_counter()
        features = replace(photos, indices=indices).apply(extractor.transform)
        each = np.nan if indices is first else (time.perf_counter() - began) / len(indices)  # code loads once
        batch: dict[str, Any] = {"hashes": photos.store.hashes[indices], "features": features}
        batch["seconds"] = np.full(len(indices), each)
        with atomic(folder / f"{digest(batch['hashes'].tolist())}.npz") as draft:
            np.savez(draft, **batch)
        yield batch
