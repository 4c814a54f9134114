"""Groups of photos as numbers, and the links that join them."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from matrec.splits.folds import codes

Pairs = tuple[np.ndarray, np.ndarray]


def connect(count: int, pairs: list[Pairs]) -> np.ndarray:
    """Number the connected sets of `count` items, (count,), given pairs of index arrays that link them."""
    left, right = map(np.concatenate, zip(*pairs, strict=True))
    links = coo_array((np.ones(len(left), bool), (left, right)), shape=(count, count))
    return connected_components(links, directed=False)[1].astype(np.int64)


def link_equal(keys: np.ndarray, where: np.ndarray | bool = True) -> Pairs:
    """Link each chosen photo to the first one with the same key."""
    chosen = np.flatnonzero(np.broadcast_to(where, len(keys)))
    _, first, same = np.unique(keys[chosen], return_index=True, return_inverse=True)
    return chosen, chosen[first[same]]


def join(groups: np.ndarray, links: Pairs, classes: np.ndarray, too_much: float = 1) -> np.ndarray:
    """Add links to groups, but for those that would put the share `too_much` of a class into one."""
    joined = connect(len(groups), [link_equal(groups), links])
    swallowing = np.isin(joined, joined[class_share(joined, classes) >= too_much])
    return connect(len(groups), [link_equal(groups), link_equal(joined, ~swallowing)])


def class_share(groups: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The share of each photo's class that is in its group, (n,)."""
    parts = by_class(groups, classes)
    return np.bincount(parts)[parts] / np.bincount(classes)[classes]


def by_class(groups: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Number the part of each group that is in each class, (n,)."""
    return codes(groups * (classes.max() + 1) + classes)
