"""Find the photos that probably show one specimen, from their features.

Likeness is measured in units of chance. A clear link always joins two photos. A faint one counts only
where most photos have a clear one, so that repeat shots are the rule, and only if others back it up.
"""

from typing import NamedTuple

import numpy as np

from matrec.splits.folds import members
from matrec.splits.likeness import Neighbours, nearest, standardise, whiten
from matrec.splits.links import by_class, class_share, connect, join, link_equal
from matrec.splits.merging import adopt_strays, merge_bonded

CLEAR, FAINT, TIED = 4.0, 2.2, 1.5  # in units of chance; a stranger's nearest neighbour is at about 2.2
LEAST_CHANCE = 0.055  # a few photos are too few to show it
RARE, USUAL = 0.3, 0.55  # shares of photos with a clear link, between which faint links come to count
MOST = 0.7  # the share of a class to which faint links may grow a group
WHOLE = 0.9  # a group with this share of a class leaves too little to learn from
NEIGHBOURS, CLOSEST = 64, 12  # photos that a clear link may lead to, and a tie


class Lookalikes(NamedTuple):
    groups: np.ndarray  # (n,) a number that look-alikes share
    cut: np.ndarray  # (n,) whether the photo was in a chain through most of its class, which had to be cut


def add_lookalikes(
    known: np.ndarray, features: np.ndarray, classes: np.ndarray, free: np.ndarray
) -> Lookalikes:
    """Join look-alikes to the groups that are known.

    Parameters
    ----------
    known : ndarray of shape (n,), int
        A number that copies, and photos of one named specimen, share.
    features : ndarray of shape (n, d)
    classes : ndarray of shape (n,)
        `codes` of the labels. They set the yardstick, but clear look-alikes are joined whatever their labels.
    free : ndarray of shape (n,), bool
        The photos that may be joined: those that name no specimen.
    """
    sets = np.where(free, by_class(known, classes), -1 - np.arange(len(known)))
    chosen = np.sort(np.unique(sets, return_index=True)[1])  # copies would crowd out other neighbours
    cut = np.zeros(len(known), bool)
    if len(chosen) < 3:
        return Lookalikes(known, cut)
    found, cut[chosen] = _search(features[chosen], classes[chosen], free[chosen])
    left, right = link_equal(found)
    return Lookalikes(join(known, (chosen[left], chosen[right]), classes), cut)


def _search(features: np.ndarray, classes: np.ndarray, free: np.ndarray) -> Lookalikes:
    count, sizes = len(classes), np.bincount(classes)[classes]
    near = nearest(whiten(features, classes), NEIGHBOURS)
    chance, needed = _yardsticks(near, classes)
    left, right = np.broadcast_arrays(np.arange(count)[:, None], near.indices)
    allowed = free[left] & free[right]
    clear = allowed & (near.likeness > CLEAR * np.maximum(chance[left], chance[right]))
    inside = allowed & (classes[left] == classes[right])
    groups = join(np.arange(count), (left[clear & inside], right[clear & inside]), classes, WHOLE)

    linked = inside & (near.likeness > needed[:, None])
    ties = (inside * (near.likeness - TIED * chance[:, None]).clip(0))[:, :CLOSEST]
    ties /= ties.sum(axis=1, keepdims=True) + 1e-9
    tied = np.nonzero(ties)
    groups = merge_bonded(groups, left[tied], right[tied], ties[tied], linked[tied], MOST * sizes)
    points = standardise(features)
    for own in members(classes):
        chosen = own[free[own]]
        if len(chosen):
            groups[chosen] = groups.max() + 1 + adopt_strays(groups[chosen], points[chosen], MOST * len(own))

    across = clear & ~inside  # a wrong label, or one part in two states
    groups = join(groups, (left[across], right[across]), classes, MOST)
    chains = connect(count, [(left[linked], right[linked])])
    chained = (class_share(chains, classes) > MOST) & (sizes > 2)
    return Lookalikes(groups, chained & ~np.isin(classes, classes[class_share(groups, classes) > MOST]))


def _yardsticks(near: Neighbours, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each photo: the likeness that is chance in its class, and the least that makes a link."""
    chance = np.array([max(np.median(near.chance[own]), LEAST_CHANCE) for own in members(classes)])[classes]
    repeated = near.likeness[:, 0] > CLEAR * chance
    share = (np.bincount(classes, repeated) / np.bincount(classes) + repeated.mean()) / 2
    return chance, chance * np.interp(share, [RARE, USUAL], [CLEAR, FAINT])[classes]
