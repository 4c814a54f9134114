"""The lowest probability at which a model's labels are right as often as its user needs."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from matrec.core.errors import MatrecError

CONFIDENCE = 0.8  # that new photos reach the precision


class Answers(NamedTuple):
    """What a model said of training photos that it had not learned from."""

    rows: np.ndarray
    confidence: np.ndarray
    right: np.ndarray
    familiar: np.ndarray


class Threshold(NamedTuple):
    probability: float
    accepted: int  # of the held-out photos
    right: int  # of those accepted
    tested: int

    def describe(self) -> str:
        away = self.tested - self.accepted
        return (
            f"Stored a threshold of {self.probability:.4f}. It will turn away about "
            f"{away / self.tested:.0%} of photos as unknown: {away} of the {self.tested} held out. "
            f"Of the other {self.accepted}, {self.right} were right ({self.right / self.accepted:.1%})."
        )


def find_threshold(answers: Answers, specimens: np.ndarray, wanted: float) -> Threshold:
    """The lowest threshold at which a Clopper-Pearson bound on the precision reaches `wanted`.

    The photos of one specimen tend to be right or wrong together, so the bound counts specimens.
    """
    _, probabilities, right, familiar = answers
    order = np.flatnonzero(familiar)[np.argsort(-probabilities[familiar], kind="stable")]
    ranked, rights = probabilities[order], np.cumsum(right[order])
    first_of_specimen = np.zeros(len(order))
    first_of_specimen[np.unique(specimens[order], return_index=True)[1]] = 1
    count = np.cumsum(first_of_specimen)
    successes = count * rights / np.arange(1, len(order) + 1)
    bounds = np.nan_to_num(betaincinv(successes, count - successes + 1, 1 - CONFIDENCE))
    bounds[:-1][ranked[:-1] == ranked[1:]] = 0  # no threshold parts equal probabilities
    if not (bounds >= wanted).any():
        raise MatrecError(
            f"These photos cannot support a precision of {wanted:g}: no threshold is shown to reach more "
            f"than {math.floor(1000 * bounds.max(initial=0)) / 1000:g} on the {len(right)} photos held out. "
            "Ask for less, or add photos of new specimens. No model was saved."
        )
    last = np.flatnonzero(bounds >= wanted)[-1]
    return Threshold(float(ranked[last]), int(last + 1), int(rights[last]), len(right))


def check_enough(specimens: int, wanted: float) -> None:
    """Refuse, before any training, a precision that even flawless answers could not show."""
    if specimens < (needed := math.ceil(math.log(1 - CONFIDENCE) / math.log(wanted))):
        raise MatrecError(
            f"These photos cannot support a precision of {wanted:g}: showing it takes {needed} specimens "
            f"or more, and there are {specimens}. Ask for less, or add photos. No model was saved."
        )
