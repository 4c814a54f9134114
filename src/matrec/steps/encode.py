"""From images to one row's features, for every split."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from matrec.core.checkpoint import Journal
from matrec.core.estimator import Combination
from matrec.core.files import atomic
from matrec.core.fingerprint import fingerprint
from matrec.core.progress import progress
from matrec.methods import Method
from matrec.params import Row
from matrec.steps.features import About, FeatureFolder, stored_splits
from matrec.steps.fit import Fitted, fit, read_dictionary
from matrec.steps.task import Photos, Task

PHOTOS_PER_CHECKPOINT = 1024


def feature_key(row: Row, task: Task) -> str:
    """Equal for two rows exactly when one's features can stand for the other's."""
    return fingerprint(
        _method_key(row),
        task.store.digest,
        _learns(row.estimator()) and (task.splits.splits, task.splits.groups),
        row.method.transfer and task.transfer and task.transfer.digest,
    )


def write_features(row: Row, task: Task, out: Path, reusable: Iterable[Path] = ()) -> None:
    """Fit and encode. A combination takes each part from a `reusable` folder that holds it, if any."""
    estimator = row.estimator()
    if isinstance(estimator, Combination):
        known = {FeatureFolder(path).read_about().key: path for path in reusable}
        with atomic(out, folder=True) as draft:
            folders = []
            for number, part in enumerate(part_rows(row)):
                if (folder := known.get(feature_key(part, task))) is None:
                    write_features(part, task, folder := draft.parent / f"part-{number}")
                folders.append(FeatureFolder(folder))
            _join(estimator, folders, About(feature_key(row, task)), FeatureFolder(draft))
        return
    sets = task.learning_sets(row)
    splits = list(sets) if _learns(estimator) else [0]
    with Journal(feature_key(row, task)) as journal:
        _encode(row, task, splits, lambda split: _fit_once(row, sets[split], journal, split), journal, out)


def write_codes(row: Row, task: Task, dictionaries: Path, out: Path) -> None:
    """Encode with dictionaries that are already learned."""
    with Journal(feature_key(row, task), dictionaries) as journal:
        _encode(
            row, task, stored_splits(dictionaries), partial(read_dictionary, row, dictionaries), journal, out
        )


def fit_and_encode(row: Row, teachers: Photos, photos: Photos) -> tuple[Any, np.ndarray]:
    """The method fitted to `teachers`, and its features of `photos`. An interrupted call resumes."""
    if is_classifier(row.estimator()):  # a network saves its own epochs, in step with any other processes
        network, _ = fit(row, teachers)
        return network, photos.apply(network.transform)
    inputs = [(part.store.digest, part.indices) for part in (teachers, photos)]
    with Journal(_method_key(row), inputs) as journal:
        estimator, _ = _fit_once(row, teachers, journal, 0)
        return estimator, _in_chunks(estimator.transform, photos, journal, 0)[0]


def part_rows(row: Row) -> list[Row]:
    """A row for each part of a combination; none for any other method."""
    estimator = row.estimator()
    parts = estimator.parts() if isinstance(estimator, Combination) else []
    names = [f"{type(part).__module__}:{type(part).__name__}" for part in parts]
    return [
        Row(row.name, Method(row.method.family, name), part.get_params(deep=False))
        for name, part in zip(names, parts, strict=True)
    ]


def _method_key(row: Row) -> str:
    weights = row.settings.get("weights") and Path(row.settings["weights"]).expanduser()
    return fingerprint(row.estimator(), weights and weights.exists() and weights)


def _learns(estimator: Any) -> bool:
    return getattr(estimator, "learns", True)


def _fit_once(row: Row, photos: Photos, journal: Journal, split: int) -> Fitted:
    """A fit that learns nothing is not saved: that would only copy a backbone's weights."""
    return journal.remember(split, fit, row, photos) if _learns(row.estimator()) else fit(row, photos)


def _encode(
    row: Row, task: Task, splits: list[int], fitted: Callable[[int], Fitted], journal: Journal, out: Path
) -> None:
    about, encoded = About(feature_key(row, task)), 0
    with atomic(out, folder=True) as draft:
        folder = FeatureFolder(draft)
        for split in progress(splits, f"{row.name} splits"):
            estimator, seconds = fitted(split)
            about.fit_seconds += seconds
            estimator.transform(task.store.images[:1])  # loads code and weights outside the timing
            network = is_classifier(estimator)
            indices = task.splits.splits[split].test if network else np.arange(len(task.store))
            features, seconds = _in_chunks(estimator.transform, Photos(task.store, indices), journal, split)
            if network:
                about.classes, features = estimator.classes_.tolist(), estimator.proba_of(features)
            folder.write(split, features)
            about.encode_seconds += seconds
            encoded += len(indices)
            if hasattr(estimator, "history_"):
                about.curves[str(split)] = {k: np.asarray(v).tolist() for k, v in estimator.history_.items()}
            if split == 0 and hasattr(estimator, "filter_picture"):
                folder.write_filters(estimator.filter_picture())
        folder.write_about(replace(about, seconds_per_photo=about.encode_seconds / encoded))


def _in_chunks(
    function: Callable[[Any], np.ndarray], photos: Photos, journal: Journal, split: int
) -> tuple[np.ndarray, float]:
    """`photos.apply(function)`, saving its progress, with the seconds that it took."""

    def timed(start: int) -> tuple[np.ndarray, float]:
        began = time.perf_counter()
        chunk = replace(photos, indices=photos.indices[start:][:PHOTOS_PER_CHECKPOINT]).apply(function)
        return chunk, time.perf_counter() - began

    total = 0.0
    for start in progress(range(0, len(photos.indices), PHOTOS_PER_CHECKPOINT), "Encoding"):
        chunk, seconds = journal.remember((split, start), timed, start)
        if start == 0:
            features = np.empty((len(photos.indices), chunk.shape[1]), chunk.dtype)
        features[start : start + len(chunk)] = chunk
        total += seconds
    return features, total


def _join(estimator: Combination, parts: list[FeatureFolder], about: About, folder: FeatureFolder) -> None:
    for split in {split for part in parts for split in part.splits()}:
        folder.write(split, estimator.join([part.read(split) for part in parts]))
    for other in (part.read_about() for part in parts):
        about.fit_seconds += other.fit_seconds
        about.encode_seconds += other.encode_seconds
        about.seconds_per_photo += other.seconds_per_photo
    folder.write_about(about)
