"""Find the photos that probably show one specimen, from their features.

Likeness is measured in units of chance. A clear link always joins two photos. A faint one counts only
where most photos have a clear one, so that repeat shots are the rule, and only if others back it up.
"""

from typing import NamedTuple

import numpy as np

from matrec.splits.folds import members
from matrec.splits.islands import find_islands
from matrec.splits.likeness import Neighbours, nearest, standardise, whiten
from matrec.splits.links import by_class, class_share, connect, join, link_equal
from matrec.splits.merging import adopt_strays, merge_bonded

CLEAR, FAINT, TIED = 4.0, 2.2, 1.5  # in units of chance; a stranger's nearest neighbour is at about 2.2
LEAST_CHANCE = 0.055  # a few photos are too few to show it
MOST_CHANCE = 0.125  # among up to 1000 photos; the frames of a video would show far more
RARE, USUAL = 0.3, 0.55  # shares of photos with a clear link, between which faint links come to count
MOST = 0.7  # a group that faint links grow to more of its class than this is one big group
PART = 0.3  # and is cut into parts of at most this share
WHOLE = 0.9  # a group with this share of a class leaves too little to learn from
NEIGHBOURS, CLOSEST = 64, 12  # photos that a clear link may lead to, and a tie


class Lookalikes(NamedTuple):
    groups: np.ndarray  # (n,) a number that look-alikes share
    cut: np.ndarray  # (n,) whether the photo's class was one big group, which had to be cut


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
    pieces = join(np.arange(count), (left[clear & inside], right[clear & inside]), classes, WHOLE)
    points = standardise(features)
    if classes.max() > 0:
        islands = find_islands(points, classes, near.indices, clear.any(axis=1))
        pieces = join(pieces, link_equal(islands, free), classes, WHOLE)

    ties = (inside * (near.likeness - TIED * chance[:, None]).clip(0))[:, :CLOSEST]
    ties /= ties.sum(axis=1, keepdims=True) + 1e-9
    tied, linked = np.nonzero(ties), inside & (near.likeness > needed[:, None])

    def grown(room: np.ndarray) -> np.ndarray:
        groups = merge_bonded(pieces, left[tied], right[tied], ties[tied], linked[tied], room)
        for own in members(classes):
            if len(own := own[free[own]]):
                groups[own] = groups.max() + 1 + adopt_strays(groups[own], points[own], room[own[0]])
        return groups

    groups = grown(sizes)
    chains = connect(count, [link_equal(groups), (left[linked], right[linked])])
    overgrown = _largest_share(groups, classes) > MOST
    if overgrown.any():
        groups = grown(np.where(overgrown, PART * sizes, sizes))
    cut = (_largest_share(chains, classes) >= WHOLE) | (overgrown & (_largest_share(groups, classes) <= MOST))
    across = clear & ~inside  # a wrong label, or one part in two states
    return Lookalikes(join(groups, (left[across], right[across]), classes, MOST), cut & (sizes > 2))


def _largest_share(groups: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The share of each photo's class that is in that class's largest group."""
    largest = np.zeros(classes.max() + 1)
    np.maximum.at(largest, classes, class_share(groups, classes))
    return largest[classes]


def _yardsticks(near: Neighbours, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each photo: the likeness that is chance in its class, and the least that makes a link."""
    most = MOST_CHANCE * max(1, np.log10(len(classes)) / 3) ** 0.5  # grows as the extreme of many draws does
    chance = np.array([np.median(near.chance[own]) for own in members(classes)])
    chance = chance.clip(LEAST_CHANCE, most)[classes]
    repeated = near.likeness[:, 0] > CLEAR * chance
    share = (np.bincount(classes, repeated) / np.bincount(classes) + repeated.mean()) / 2
    return chance, chance * np.interp(share, [RARE, USUAL], [CLEAR, FAINT])[classes]
