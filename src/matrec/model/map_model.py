"""A model that was learned from masks."""

from collections.abc import Iterable, Iterator
from dataclasses import field
from typing import Any

import cv2
import numpy as np

from matrec.core.errors import MatrecError
from matrec.core.images import Image
from matrec.core.settings import settings
from matrec.core.storage import Storable
from matrec.data.crop import cut_region
from matrec.data.settings import CropSettings
from matrec.maps.tiling import padded, rescale
from matrec.model.model import Details, Model
from matrec.model.reading import Batch


@settings
class MeanScores(Storable):
    """The classifier and the test of familiarity of a `MapModel`, whose features hold both answers."""

    classes_: np.ndarray
    limit_: float = 0.0

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        return features[:, :-1]

    def score(self, features: np.ndarray) -> np.ndarray:
        return features[:, -1]


@settings
class MapModel(Model):
    """A model learned from masks. Its `extractor` is a `Segmenter`.

    A whole photo's probabilities and familiarity are the means over its pixels.
    """

    legend: dict[str, str] = field(default_factory=dict)  # from the values in its masks to classes

    def batches(self, photos: Iterable[Any]) -> Iterator[Batch]:
        for photo in photos:
            try:
                region = cut_region(self.read(photo), CropSettings(**self.crop))
            except MatrecError as error:
                yield Batch([error], np.empty((0, len(self.classes_) + 1), np.float32))
            else:
                yield Batch([None], self.extractor.map(region).means[None])

    def explain(self, features: np.ndarray, threshold: float | None = None) -> Details:
        """The threshold is for pixels. A photo of mixed materials is not unsure, but can be unfamiliar."""
        return super().explain(features, None if self.threshold_for(threshold) is None else 0)

    def outputs(self, image: Image) -> tuple[np.ndarray, float]:
        """What the exported graph should give: probabilities (height, width, classes), and familiarity."""
        image = np.ascontiguousarray(cut_region(image, CropSettings(**self.crop)))
        working = rescale(image, self.extractor.scale)
        scores = self.extractor.scores(padded(working))[:, : working.shape[0], : working.shape[1]]
        planes = [cv2.resize(plane, image.shape[1::-1]) for plane in scores[:-1]]
        return np.dstack(planes), float(scores[-1].mean())
