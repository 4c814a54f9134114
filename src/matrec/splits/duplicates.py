"""Find re-saved and resized copies of a photo by comparing signatures."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from matrec.data.store import Index
from matrec.splits.folds import members

MIN_SIGNS = 96  # with fewer, as in a blank frame, only identical pixels make a copy
JPEG_NOISE = 5  # in a coefficient, at about quality 40
LEAST_AGREEMENT = 0.5  # cosine between the signs of two copies; unrelated photos give 0 +- 0.04
RESIZED_AGREEMENT = 0.6  # always enough between different sizes, since resizing may alias
SAME_SIZE_AGREEMENT = 0.9  # always enough; two shots from one tripod reach 0.88
MAX_COLOUR_GAP = 6  # grey levels, in any cell of a 4 x 4 thumbnail
NEIGHBOURS = 8  # photos compared within one bucket

Pairs = tuple[np.ndarray, np.ndarray]


def find_duplicates(signatures: np.ndarray) -> np.ndarray:
    """Return a number for each photo, (n,), that its copies share."""
    _, first, same = np.unique(signatures["exact"], return_index=True, return_inverse=True)
    detailed = first[_count(signatures["signed"][first]) >= MIN_SIGNS]
    pairs = [(np.arange(len(signatures)), first[same])]
    pairs += [(detailed[left], detailed[right]) for left, right in _similar(signatures[detailed])]
    return connect(len(signatures), pairs)


def shared_photos(store: Index, indices: np.ndarray, other_store: Index) -> np.ndarray:
    """Return the sorted indices in `other_store` of the copies of `store`'s photos `indices`."""
    ours = store.signatures[indices]
    sets = find_duplicates(np.concatenate([ours, other_store.signatures]))
    return np.flatnonzero(np.isin(sets[len(ours) :], sets[: len(ours)]))


def find_conflicts(store: Index) -> list[list[int]]:
    """Return each set of photos that have identical pixels and different labels."""
    return [same for same in repeated(store.signatures["exact"]) if len(set(store.labels[same])) > 1]


def repeated(numbers: np.ndarray) -> list[list[int]]:
    """The indices of each number that occurs more than once, in the order of their first."""
    return sorted(same.tolist() for same in members(numbers) if len(same) > 1)


def link_equal(keys: np.ndarray, where: np.ndarray | bool = True) -> Pairs:
    """Link each chosen photo to the first one with the same key."""
    chosen = np.flatnonzero(np.broadcast_to(where, len(keys)))
    _, first, same = np.unique(keys[chosen], return_index=True, return_inverse=True)
    return chosen, chosen[first[same]]


def connect(count: int, pairs: list[Pairs]) -> np.ndarray:
    """Number the connected sets of `count` items, (count,), given pairs of index arrays that link them."""
    left, right = map(np.concatenate, zip(*pairs, strict=True))
    links = coo_array((np.ones(len(left), bool), (left, right)), shape=(count, count))
    return connected_components(links, directed=False)[1].astype(np.int64)


def _similar(signatures: np.ndarray) -> Iterator[Pairs]:
    """Compare only photos that agree in some run of 12 signs, which keeps the work linear."""
    positive, signed = (np.ascontiguousarray(signatures[name]) for name in ("positive", "signed"))
    colours = signatures["colours"].astype(np.int16)
    counts = _count(signed)
    by_brightness = np.argsort(colours.sum(axis=1), kind="stable")  # so copies are close within a bucket
    for keys in positive.view("<u2").T & 0xFFF:
        order = by_brightness[np.argsort(keys[by_brightness], kind="stable")]
        for step in range(1, NEIGHBOURS + 1):
            at = np.flatnonzero(keys[order[:-step]] == keys[order[step:]])
            left, right = order[at], order[at + step]
            close = abs(colours[left] - colours[right]).max(axis=1) <= MAX_COLOUR_GAP
            left, right = left[close], right[close]
            both = signed[left] & signed[right]
            agreement = _count(both) - 2 * _count(both & (positive[left] ^ positive[right]))
            needed = _needed_agreement(signatures[left], signatures[right])
            alike = agreement >= needed * np.sqrt(counts[left] * counts[right])
            yield left[alike], right[alike]


def _needed_agreement(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Compression flips a sign with probability arctan(noise / grain) / pi, so faint textures agree less."""
    expected = 1 - 2 / np.pi * np.arctan2(JPEG_NOISE, np.minimum(left["grain"], right["grain"]))
    enough = np.where(left["area"] == right["area"], SAME_SIZE_AGREEMENT, RESIZED_AGREEMENT)
    return expected.clip(LEAST_AGREEMENT, enough)


def _count(words: np.ndarray) -> np.ndarray:
    return np.bitwise_count(words).sum(axis=1, dtype=np.int64)
