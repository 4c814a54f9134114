"""A fitted linear classifier, which predicts with numpy alone."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from matrec.classify.calibration import probabilities
from matrec.classify.scaling import Scaler
from matrec.core.storage import Storable


@dataclass(eq=False)
class LinearClassifier(Storable):
    """A network's last layer, or what a model keeps of a linear SVM."""

    classes_: np.ndarray
    weights: np.ndarray  # (classes, d)
    intercept: np.ndarray  # (classes,)
    temperature: float | np.ndarray  # one, or one for each class
    scaler: Scaler | None = None
    columns: np.ndarray | None = None  # the features that are used, if not all
    choices_: dict[str, Any] = field(default_factory=dict)

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        """Calibrated probabilities, (n, classes)."""
        values = np.asarray(features if self.columns is None else features[:, self.columns], np.float32)
        if self.scaler:
            values = self.scaler.transform(values)
        return probabilities(values @ self.weights.T.astype(np.float64) + self.intercept, self.temperature)
