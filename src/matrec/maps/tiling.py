"""Maps of any size, from overlapping tiles that fade into each other."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import cv2
import numpy as np

from matrec.core.images import Image
from matrec.core.parallel import parallel_map
from matrec.core.progress import progress
from matrec.maps.labels import UNLABELLED, Labels, enlarge

T = TypeVar("T")
R = TypeVar("R")

CELL = 32  # the coarsest features' stride. Tiles start at its multiples, so that all share one grid
TILE, OVERLAP = 1024, 128
TILE_BYTES = 400 * TILE**2  # about the peak of a backbone's activations
SMALL_PHOTO = 2 * TILE**2  # pixels

Scorer = Callable[[Image], np.ndarray]
"""From a tile whose sides are multiples of `CELL` to (classes + 1, height, width) float32: each class's
probability, then a familiarity that is negative where the tile is unlike the training photos."""


class MaterialMap(NamedTuple):
    labels: Labels  # UNLABELLED where a threshold made the class unknown
    means: np.ndarray  # (classes + 1,) of the scores, over the pixels


def draw_map(score: Scorer, classes: int, image: Image, scale: float, threshold: float | None) -> MaterialMap:
    """Score the image at `scale` times its size, and label it at its own."""
    working = rescale(image, scale)
    labels = np.empty(working.shape[:2], np.uint8)
    sums = np.zeros(classes + 1)
    for place, scores in blended(score, classes, working):
        labels[place] = scores[:-1].argmax(axis=0)
        if threshold is not None:
            labels[place][(scores[:-1].max(axis=0) < threshold) | (scores[-1] < 0)] = UNLABELLED
        sums += scores.sum(axis=(1, 2), dtype=np.float64)
    return MaterialMap(enlarge(labels, image.shape), (sums / labels.size).astype(np.float32))


def blended(score: Scorer, classes: int, image: Image) -> Iterator[tuple[tuple[slice, slice], np.ndarray]]:
    """Finished blocks of scores with their places. Between tiles only the overlaps are remembered."""
    wide = image.shape[1] > image.shape[0]  # then the walk is transposed, to remember the shorter side
    downs, acrosses = (_spans(side) for side in sorted(image.shape[:2], reverse=True))
    places = [(down, across) for down in downs for across in acrosses]

    def scores_at(place: tuple[slice, slice]) -> np.ndarray:
        tile = image[place[::-1] if wide else place]
        scores = score(padded(tile))[:, : tile.shape[0], : tile.shape[1]]
        return scores.swapaxes(1, 2) if wide else scores

    fade = (np.linspace(-0.25, 1.25, OVERLAP, dtype=np.float32)).clip(0, 1)  # a tile's rim counts for nothing
    left, above = np.empty(0), dict[int, np.ndarray]()
    tiles = parallel_map(scores_at, places, "Tiles", TILE_BYTES + 24 * classes * TILE**2)
    for (down, across), scores in zip(places, tiles, strict=True):
        if across.start:
            scores[:, :, :OVERLAP] = left + fade * (scores[:, :, :OVERLAP] - left)
        if across != acrosses[-1]:
            scores, left = scores[:, :, :-OVERLAP], scores[:, :, -OVERLAP:]
        if down.start:
            top = above.pop(across.start)
            scores[:, :OVERLAP] = top + fade[:, None] * (scores[:, :OVERLAP] - top)
        if down != downs[-1]:
            scores, above[across.start] = scores[:, :-OVERLAP], scores[:, -OVERLAP:].copy()
        rows = slice(down.start, down.start + scores.shape[1])
        columns = slice(across.start, across.start + scores.shape[2])
        yield ((columns, rows), scores.swapaxes(1, 2)) if wide else ((rows, columns), scores)


def for_each_photo(function: Callable[[T], R], photos: Sequence[T], areas: Iterable[int]) -> Iterator[R]:
    """Small photos are mapped side by side. Large ones take turns, and share the workers among tiles."""
    if max(areas, default=0) > SMALL_PHOTO:
        return progress(map(function, photos), "Maps", len(photos))
    return parallel_map(function, photos, "Maps", TILE_BYTES)


def padded(array: np.ndarray, least: int = CELL) -> np.ndarray:
    """A copy, mirrored below and to the right up to sides that are multiples of `CELL`."""
    extra = [(0, max(least - side, -side % CELL)) for side in array.shape[:2]]
    return np.pad(array, extra + [(0, 0)] * (array.ndim - 2), mode="symmetric")


def rescale(image: Image, scale: float) -> Image:
    size = [max(1, round(side * scale)) for side in image.shape[1::-1]]
    if scale == 1:
        return image
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)  # type: ignore[return-value]


def _spans(length: int) -> list[slice]:
    """The fewest tiles along one side, of nearly equal lengths."""
    count = max(1, -(-(length - OVERLAP) // (TILE - OVERLAP)))
    cuts = [CELL * (-(-(length - OVERLAP) // CELL) * number // count) for number in range(count)]
    return [slice(a, b) for a, b in zip(cuts, [*(cut + OVERLAP for cut in cuts[1:]), length], strict=True)]
