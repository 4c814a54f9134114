"""A vote among the nearest training images."""

import numpy as np

from matrec.classify.base import Classifier, search_sample
from matrec.classify.pairwise import squared_distances
from matrec.classify.scaling import Scaler, scalings_to_try
from matrec.classify.search import Verdict, judge
from matrec.classify.settings import NeighbourSettings
from matrec.core.parallel import parallel_map
from matrec.core.settings import Seeded, settings
from matrec.splits.folds import inner_folds


@settings
class NearestNeighbours(NeighbourSettings, Seeded, Classifier):
    """Exact Euclidean nearest neighbours. A tied vote goes to the class of the nearest.

    Parameters
    ----------
    neighbours : int
    scaling : {"auto", "sqrt", "log", "standard", "l1", "l2", "none"}
        "auto" is standard for signed features, and the best of sqrt, log and l2 for non-negative ones.
    folds : int
        Inner folds, for choosing the scaling and for calibration.
    seed : int

    Attributes
    ----------
    classes_ : array of shape (classes,)
    choices_ : dict
        The scaling that was used, and the solver.
    support_ : array of shape (n, d)
        The scaled training features.
    """

    def _fit(self, features: np.ndarray, targets: np.ndarray, groups: np.ndarray) -> None:
        sample = search_sample(targets, self.seed)
        known = targets[sample]
        folds = inner_folds(known, groups[sample], self.folds, self.seed)

        def attempt(scaling: str) -> tuple[str, Verdict]:
            if not folds:
                return scaling, Verdict(0.0, 1.0)
            distances = squared_distances(Scaler(scaling).fit_transform(features[sample]))
            votes = [self._vote(distances[held][:, train], known[train]) for train, held in folds]
            return scaling, judge(np.concatenate(votes), np.concatenate([known[held] for _, held in folds]))

        scalings = scalings_to_try(self.scaling, features)
        if len(scalings) > 1:  # distances also gain from unit length
            scalings += ("l2",)
        attempts = parallel_map(attempt, scalings, item_bytes=8 * len(known) ** 2)
        scaling, verdict = min(attempts, key=lambda pair: pair[1].loss)
        self.scaler_, self.temperature_ = Scaler(scaling), verdict.temperature
        self.support_, self.targets_ = self.scaler_.fit_transform(features), targets
        self.choices_ = {"scaling": scaling, "solver": "exact"}

    def _score(self, scaled: np.ndarray) -> np.ndarray:
        return self._vote(squared_distances(scaled, self.support_), self.targets_)

    def _vote(self, distances: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Votes of shape (n, classes), from distances of shape (n, len(targets)), which are overwritten."""
        rows = np.arange(len(distances))
        votes = np.zeros((len(distances), len(self.classes_)))
        for rank in range(min(self.neighbours, len(targets))):
            nearest = distances.argmin(axis=1)
            distances[rows, nearest] = np.inf
            votes[rows, targets[nearest]] += 1 + 0.5 ** (rank + 1)  # the bonuses sum to less than a vote
        return votes
