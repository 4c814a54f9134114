"""The transform that features go through before a classifier, fitted to the training set."""

from dataclasses import dataclass

import numpy as np

from matrec.classify.settings import STANDARDISING
from matrec.core.storage import Storable

_LOG_OFFSET = 0.01  # of a column's mean: below this, the log is nearly linear
_LEAST_SPREAD = 0.01  # of the median column's: a flatter column is not blown up to unit variance
MOST_DEVIATIONS = 6.0  # a bin that is rare in training cannot outweigh all the others


@dataclass
class Scaler(Storable):
    """One of the scalings, by name. With `centre`, the training features get a mean of zero."""

    name: str
    centre: bool = True

    def fit_transform(self, features: np.ndarray) -> np.ndarray:
        """Fit to float32 features of shape (n, d), and return a scaled copy."""
        if self.name == "log":
            self.offset_ = _LOG_OFFSET * _column_means(np.abs(features))
            self.offset_[self.offset_ < 1e-30] = 1
        values = self._bend(features)
        self.mean_ = _column_means(values) if self.centre else np.zeros(values.shape[1], np.float32)
        values -= self.mean_
        if self.name in STANDARDISING:
            spread = np.sqrt(np.einsum("nd,nd->d", values, values) / np.float32(len(values)))
            varies = spread > 1e-6 * np.abs(self.mean_)  # by more than rounding
            least = _LEAST_SPREAD * float(np.median(spread[varies])) if varies.any() else 1.0
            self.gain_ = varies / np.maximum(spread, least)
        return self._standardise(values)

    def transform(self, features: np.ndarray) -> np.ndarray:
        """A scaled copy of float32 features of shape (n, d)."""
        values = self._bend(features)
        values -= self.mean_
        return self._standardise(values)

    def _bend(self, features: np.ndarray) -> np.ndarray:
        """The part that is not linear. Root and log act on the magnitude, so any value is allowed."""
        if self.name in ("none", "standard"):
            return features.copy()
        values = np.abs(features)
        if self.name in ("l1", "l2"):
            norms = values.sum(axis=1) if self.name == "l1" else np.sqrt(np.vecdot(values, values))
            return np.divide(features, np.where(norms > 0, norms, 1)[:, None], out=values)
        if self.name == "sqrt":
            np.sqrt(values, out=values)
        else:
            values /= self.offset_
            values += 1
            np.log(values, out=values)
        return np.copysign(values, features, out=values)

    def _standardise(self, centred: np.ndarray) -> np.ndarray:
        if self.name in STANDARDISING:
            centred *= self.gain_
            centred.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS, out=centred)
        return centred


def scalings_to_try(scaling: str, features: np.ndarray, keep_sign: bool = False) -> tuple[str, ...]:
    """What a `scaling` setting stands for, given the training features."""
    if scaling != "auto":
        return (scaling,)
    if keep_sign:
        totals = features.sum(axis=1)
        return ("l1",) if np.ptp(totals) <= 1e-3 * totals.max() else ("l1", "none")
    return ("standard",) if features.min() < 0 else ("sqrt", "log")


def standardised(features: np.ndarray) -> np.ndarray:
    """A copy scaled as for a linear SVM, without labels: by `sqrt`, or by `standard` if it is signed."""
    features = np.asarray(features, np.float32)
    return Scaler(scalings_to_try("auto", features)[0]).fit_transform(features)


def _column_means(values: np.ndarray) -> np.ndarray:
    return values.mean(axis=0, dtype=np.float64).astype(np.float32)
