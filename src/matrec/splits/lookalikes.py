"""Find the photos that probably show one specimen, from their features."""

import numpy as np

from matrec.splits.duplicates import connect
from matrec.splits.folds import members


def find_lookalikes(features: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Return a number for each photo, (n,), that its look-alikes share."""
    if classes.max() == 0:
        return np.arange(len(classes))
    points = (features - features.mean(axis=0)) / (features.std(axis=0) + 1e-6)
    points /= np.linalg.norm(points, axis=1, keepdims=True) + 1e-12
    each = members(classes)
    strangers = [(points[own] @ np.delete(points, own, axis=0).T).max(axis=1) for own in each]
    threshold = np.quantile(np.concatenate(strangers), 0.95)
    links = [(own, *np.nonzero(points[own] @ points[own].T > threshold)) for own in each]
    return connect(len(points), [(own[left], own[right]) for own, left, right in links])
