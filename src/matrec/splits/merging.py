"""Grow the pieces of a specimen together, without letting one stray link join two specimens."""

import heapq

import numpy as np

from matrec.core.parallel import parallel_map
from matrec.splits.folds import codes, members
from matrec.splits.likeness import BLOCK, blocks, mean_cosines

BOND = 0.15  # the share of a small group's ties that must lead to the other group
SEAM = 0.3  # a large group meets its other part at a seam: this many photos' ties, times the root of its size
HOST = 2.5  # a group adopts only those that are this many times smaller


def merge_bonded(
    groups: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    ties: np.ndarray,
    linked: np.ndarray,
    room: np.ndarray,
) -> np.ndarray:
    """Merge groups that are linked and closely tied, the closest first, and number them anew, (n,).

    Parameters
    ----------
    groups : ndarray of shape (n,)
        `codes` of the groups so far.
    left, right, ties, linked : ndarrays of shape (pairs,)
        Two photos, the share of the left one's ties that leads to the right one, and whether they are
        alike enough to be one specimen.
    room : ndarray of shape (n,)
        The most photos that each photo's group may grow to.
    """
    sizes, limits = np.bincount(groups).tolist(), dict(zip(groups.tolist(), room.tolist(), strict=True))
    bonds: list[dict[int, tuple[float, bool]]] = [{} for _ in sizes]

    def tie(one: int, other: int, strength: float, link: bool) -> None:
        before, was_linked = bonds[one].get(other, (0.0, False))
        bonds[one][other] = bonds[other][one] = before + strength, link or was_linked

    def entry(one: int, other: int) -> tuple[float, int, int]:
        return -bonds[one][other][0] / min(sizes[one], sizes[other]), one, other

    apart = groups[left] != groups[right]
    for pair in zip(
        *(array[apart].tolist() for array in (groups[left], groups[right], ties / 2, linked)), strict=True
    ):
        tie(*pair)
    queue = sorted(entry(one, other) for one in range(len(sizes)) for other in bonds[one] if one < other)
    merges = []
    while queue:
        _, one, other = queued = heapq.heappop(queue)
        if other not in bonds[one]:
            continue
        if queued < entry(one, other):  # a group has grown since
            heapq.heappush(queue, entry(one, other))
            continue
        strength, link = bonds[one][other]
        smaller = min(sizes[one], sizes[other])
        needed = min(BOND * smaller, SEAM * smaller**0.5)
        if not link or strength < needed or sizes[one] + sizes[other] > limits[one]:
            continue
        kept, gone = (one, other) if sizes[one] >= sizes[other] else (other, one)
        merges.append((kept, gone))
        sizes[kept] += sizes[gone]
        for third, bond in bonds[gone].items():
            del bonds[third][gone]
            if third != kept:
                tie(kept, third, *bond)
                heapq.heappush(queue, entry(kept, third))
        bonds[gone] = {}
    final = np.arange(len(sizes))
    for kept, gone in reversed(merges):
        final[gone] = final[kept]
    return codes(final[groups])


def adopt_strays(groups: np.ndarray, points: np.ndarray, room: float) -> np.ndarray:
    """Join each small group of one class to the nearest much larger one, if it is within that one's spread.

    Close-ups of a specimen are unlike its other photos in detail, yet no further from them than those
    are from each other. `points` are unit vectors, and `room` is the most photos that a group may grow to.
    """
    groups = codes(groups)
    each, sizes = members(groups), np.bincount(groups)
    strays, hosts = np.flatnonzero(HOST * sizes[groups] <= sizes.max()), np.flatnonzero(sizes[groups] >= HOST)
    if not len(strays):
        return groups
    host_points, host_sizes = points[hosts], sizes[groups[hosts]]

    def search(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        cosines = np.where(host_sizes >= HOST * sizes[groups[rows], None], points[rows] @ host_points.T, -2)
        return cosines.max(axis=1), groups[hosts[cosines.argmax(axis=1)]]

    likeness, host_of = np.full(len(groups), -2.0), groups.copy()
    found = parallel_map(search, list(blocks(strays)), item_bytes=9 * BLOCK * len(hosts))
    likeness[strays], host_of[strays] = map(np.concatenate, zip(*found, strict=True))
    spread = mean_cosines(np.array([points[own].mean(axis=0) for own in each]), sizes)
    final, grown = np.arange(len(each)), sizes.copy()
    for group in np.argsort(-sizes, kind="stable"):
        closest = each[group][likeness[each[group]].argmax()]
        host = final[host_of[closest]]
        if likeness[closest] >= spread[host_of[closest]] and grown[host] + sizes[group] <= room:
            final[group] = host
            grown[host] += sizes[group]
    return final[groups]
