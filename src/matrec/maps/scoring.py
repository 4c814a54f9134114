"""Maps against their masks."""

from dataclasses import dataclass

import numpy as np

from matrec.core.storage import Storable
from matrec.maps.labels import Labels, confusion, resize_labels

WORST, THUMBNAIL = 6, 448


@dataclass
class Overlaps(Storable):
    """Pixel counts, over the labelled pixels of test photos. A photo's are summed over its splits.

    Attributes
    ----------
    hits, truth, predicted : (photos, classes)
    confusion : (classes, classes + 1)
        True class by predicted class; the last column is "unknown".
    worst : {photo: its map, shrunk}
    """

    hits: np.ndarray
    truth: np.ndarray
    predicted: np.ndarray
    confusion: np.ndarray
    worst: dict[int, Labels]

    @classmethod
    def empty(cls, photos: int, classes: int) -> "Overlaps":
        hits, truth, predicted = np.zeros((3, photos, classes), np.int64)
        return cls(hits, truth, predicted, np.zeros((classes, classes + 1), np.int64), {})

    def add(self, photo: int, counts: np.ndarray, thumbnail: Labels) -> None:
        """Count what `compare` gave."""
        self.confusion += counts
        self.hits[photo] += counts.diagonal()
        self.truth[photo] += counts.sum(axis=1)
        self.predicted[photo] += counts.sum(axis=0)[:-1]
        if counts.any():
            maps = self.worst | {photo: thumbnail}
            self.worst = {key: maps[key] for key in sorted(maps, key=self.photo_iou)[:WORST]}

    @property
    def union(self) -> np.ndarray:
        return self.truth + self.predicted - self.hits

    @property
    def tested(self) -> np.ndarray:
        return self.truth.sum(axis=1) > 0

    def iou(self) -> np.ndarray:
        """For each class, in percent, of all the pixels together; nan if it is neither there nor found."""
        return _percent(self.hits.sum(axis=0), self.union.sum(axis=0))

    def photo_iou(self, photo: int) -> float:
        """The mean over the classes that are in the photo's mask."""
        there = self.truth[photo] > 0
        union = self.truth[photo] + self.predicted[photo] - self.hits[photo]
        return float(_percent(self.hits[photo], union)[there].mean())

    def areas(self) -> tuple[np.ndarray, np.ndarray]:
        """The true and the predicted share of each class in each tested photo, in percent."""
        totals = self.truth[self.tested].sum(axis=1, keepdims=True)
        return _percent(self.truth[self.tested], totals), _percent(self.predicted[self.tested], totals)

    def by_class(self) -> dict[str, np.ndarray]:
        """Percentages. Areas are means over photos, and so is the size of their error, in points."""
        true, found = self.areas()
        hits = self.hits.sum(axis=0)
        return {
            "iou": self.iou(),
            "recall": _percent(hits, self.truth.sum(axis=0)),
            "precision": _percent(hits, self.predicted.sum(axis=0)),
            "true_area": true.mean(axis=0),
            "predicted_area": found.mean(axis=0),
            "area_error": np.abs(found - true).mean(axis=0),
            "worst_area_error": np.abs(found - true).max(axis=0),
        }


def compare(mask: Labels, labels: Labels, classes: int) -> tuple[np.ndarray, Labels]:
    """One map's confusion counts, and a small copy of it."""
    scale = min(1, THUMBNAIL / max(labels.shape))
    small = resize_labels(labels, tuple(max(1, round(side * scale)) for side in labels.shape))
    return confusion(mask, labels, classes), small


def _percent(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return 100 * part / np.where(whole > 0, whole, np.nan)
