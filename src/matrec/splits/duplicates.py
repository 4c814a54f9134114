"""Find re-saved and resized copies of a photo: pictures that agree as a whole, and differ nowhere."""

from collections.abc import Iterator

import numpy as np

from matrec.data.signatures import FLOOR, SMALL
from matrec.data.store import Index
from matrec.splits.folds import members
from matrec.splits.links import Pairs, connect

MIN_SIGNS = 96  # with fewer, as in a blank frame, only identical pixels make a copy
JPEG_NOISE = 5  # in a coefficient, at about quality 40
LEAST_AGREEMENT = 0.5  # cosine between the signs of two copies; unrelated photos give 0 +- 0.04
RESIZED_AGREEMENT = 0.6  # always enough between different sizes, since resizing may alias
SAME_SIZE_AGREEMENT = 0.9  # always enough; two shots from one tripod reach 0.88
MAX_COLOUR_GAP = 6  # grey levels, in any cell of a 4 x 4 thumbnail
LEAST_CELL_AGREEMENT = 0.4  # a caption, which rules the whole picture's signs, reaches 0.2 in the cells
RESIZED_ERROR, SAME_SIZE_ERROR = 0.3, 0.02  # the share of a cell's contrast by which copies may differ
MAX_CELL_GAP = 2  # beyond that, in units of JPEG noise plus the typical cell's gap
NEIGHBOURS = 8  # photos compared within one bucket
PAIRS_AT_ONCE = 1024


def find_duplicates(signatures: np.ndarray) -> np.ndarray:
    """Return a number for each photo, (n,), that its copies share."""
    _, first, same = np.unique(signatures["exact"], return_index=True, return_inverse=True)
    detailed = first[_count(signatures["signed"][first]) >= MIN_SIGNS]
    pairs = [(np.arange(len(signatures)), first[same])]
    similar = [
        detailed[left] * len(signatures) + detailed[right] for left, right in _similar(signatures[detailed])
    ]
    candidates = np.unique(np.concatenate(similar))  # a pair may share many buckets
    for start in range(0, len(candidates), PAIRS_AT_ONCE):
        left, right = np.divmod(candidates[start : start + PAIRS_AT_ONCE], len(signatures))
        everywhere = _agree_in_every_cell(signatures[left], signatures[right])
        pairs.append((left[everywhere], right[everywhere]))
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


def _similar(signatures: np.ndarray) -> Iterator[Pairs]:
    """Compare only photos that agree in some run of 12 signs, which keeps the work linear."""
    positive, signed = (np.ascontiguousarray(signatures[name]) for name in ("positive", "signed"))
    colours = signatures["colours"].astype(np.int16)
    counts, grain, area = _count(signed), signatures["grain"], signatures["area"]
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
            needed = _needed_agreement(np.minimum(grain[left], grain[right]), area[left] == area[right])
            alike = agreement >= needed * np.sqrt(counts[left] * counts[right])
            yield left[alike], right[alike]


def _needed_agreement(grain: np.ndarray, same_size: np.ndarray) -> np.ndarray:
    """Compression flips a sign with probability arctan(noise / grain) / pi, so faint textures agree less."""
    expected = 1 - 2 / np.pi * np.arctan2(JPEG_NOISE, grain)
    enough = np.where(same_size, SAME_SIZE_AGREEMENT, RESIZED_AGREEMENT)
    return expected.clip(LEAST_AGREEMENT, enough)


def _agree_in_every_cell(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Whether most cells agree, unlike under one caption, and none differs, unlike on one backdrop."""
    cells = np.stack([left["cells"], right["cells"]]).astype(np.float32)  # (2, pairs, cells, coefficients)
    signs = np.sign(cells) * (abs(cells) > FLOOR)
    agreement, signed = signs.prod(axis=0).sum(axis=(1, 2)), abs(signs).sum(axis=(2, 3))
    gaps, contrast = _rms(cells[0] - cells[1]), _rms(cells).max(axis=0)
    error = np.where(left["area"] == right["area"], SAME_SIZE_ERROR, RESIZED_ERROR)[:, None] * contrast
    noise = JPEG_NOISE * SMALL / np.sqrt(np.minimum(left["area"], right["area"])) + np.median(gaps, axis=1)
    mostly = agreement >= LEAST_CELL_AGREEMENT * np.sqrt(signed.prod(axis=0))
    return mostly & ((gaps - error).max(axis=1) <= MAX_CELL_GAP * noise)


def _rms(coefficients: np.ndarray) -> np.ndarray:
    return np.sqrt(np.square(coefficients).mean(axis=-1))


def _count(words: np.ndarray) -> np.ndarray:
    return np.bitwise_count(words).sum(axis=1, dtype=np.int64)
