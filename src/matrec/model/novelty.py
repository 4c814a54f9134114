"""The test for unfamiliar photos that models of format version 1 hold."""

from dataclasses import dataclass

import numpy as np

from matrec.core.storage import Storable


@dataclass(eq=False)
class NearestDistance(Storable):
    """Familiarity as the negated distance to the nearest training photo."""

    scale_: np.ndarray
    signs_: np.ndarray | None  # a random projection
    references_: np.ndarray
    limit_: float

    def score(self, features: np.ndarray) -> np.ndarray:
        points = (np.sign(features) * np.sqrt(np.abs(features)) * self.scale_).astype(np.float32)
        if self.signs_ is not None:
            points = points @ self.signs_.astype(np.float32)
        return -np.array([np.linalg.norm(self.references_ - point, axis=1).min() for point in points])
