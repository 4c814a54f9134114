"""Everything that is needed to label new photos, from the crop to the classifier."""

import os
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np

from matrec.core import storage
from matrec.core.errors import MatrecError
from matrec.core.images import LazyImages, as_items, tile_mean
from matrec.core.parallel import worker_count
from matrec.core.settings import settings
from matrec.data.crop import load_pieces
from matrec.data.settings import CropSettings
from matrec.model.migration import from_version_1
from matrec.model.novelty import NoveltyDetector

UNKNOWN = "unknown"


class Predictions(NamedTuple):
    labels: np.ndarray
    probabilities: np.ndarray  # of the most likely class, also where the label is "unknown"


@settings
class Model(storage.Storable):
    """A trained method. Its functions take a sequence of paths or of RGB uint8 arrays, of any sizes."""

    method: str
    crop: dict[str, Any]  # the training run's crop settings
    white: int | None  # the 16-bit value that the training run took for white
    extractor: Any
    classifier: Any
    novelty: NoveltyDetector

    def __post_init__(self) -> None:
        self.classifier = self.classifier or self.extractor.own_classifier()

    @property
    def classes_(self) -> np.ndarray:
        return self.classifier.classes_

    def transform(self, X: Any) -> np.ndarray:
        """Features of shape (photos, dimensions), of the photos cropped as in training."""
        photos, crop = as_items(X), CropSettings(**self.crop)
        count = max(crop.tiles, 1) ** 2
        pieces_of = lru_cache(worker_count())(lambda photo: load_pieces(photos[photo], crop, self.white))
        pieces = LazyImages(lambda i: pieces_of(i // count)[i % count], range(len(photos) * count))
        return tile_mean(self.extractor.transform(pieces), count)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Calibrated probabilities of shape (photos, classes), in the order of `classes_`."""
        return self.classifier.predict_proba(self.transform(X))

    def predict(self, X: Any, threshold: float | None = None) -> np.ndarray:
        """A label for each photo. See `label` for the threshold."""
        return self.label(X, threshold).labels

    def label(self, X: Any, threshold: float | None = None) -> Predictions:
        """Labels with their probabilities.

        With a `threshold`, a photo is "unknown" if its probability is lower, or if it is unlike
        every training photo.
        """
        return self.label_features(self.transform(X), threshold)

    def label_features(self, features: np.ndarray, threshold: float | None = None) -> Predictions:
        """`label`, from what `transform` gave."""
        if threshold is not None and not 0 <= threshold <= 1:
            raise MatrecError(f"The threshold is {threshold}. Give a probability from 0 to 1.")
        if threshold is not None and UNKNOWN in self.classes_:
            raise MatrecError(f"A threshold marks photos as '{UNKNOWN}', so rename your class of that name.")
        probabilities = self.classifier.predict_proba(features)
        labels, best = self.classes_[probabilities.argmax(axis=1)], probabilities.max(axis=1)
        if threshold is not None:
            labels = np.where((best < threshold) | self.novelty.is_novel(features), UNKNOWN, labels)
        return Predictions(labels, best)

    def save(self, path: str | os.PathLike[str]) -> None:
        storage.save(self, Path(path))


def load_model(path: str | os.PathLike[str], device: str = "auto", trust: Iterable[type | str] = ()) -> Model:
    """Open a model file, to run on `device` wherever it was trained.

    No code that the file names is run. If its method is a class of your own, name that in `trust`, as
    the class or as "module:Class".
    """
    trusted = [resolve_name(cls) if isinstance(cls, str) else cls for cls in trust]
    model = storage.load(Path(path), trusted, from_version_1)
    if not isinstance(model, Model):
        raise MatrecError(f"{path} is no model. Make one with `matrec train`.")
    for estimator in (model.extractor, model.classifier):
        if hasattr(estimator, "device"):
            estimator.set_params(device=device)
    return model
