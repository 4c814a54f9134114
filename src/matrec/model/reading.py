"""From photos to features, a batch at a time, so that a bad photo costs only its own row."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from matrec.core.errors import MatrecError
from matrec.core.images import Image, tile_mean
from matrec.core.parallel import parallel_map, worker_count

BATCH = 64  # photos, or a multiple that gives each worker eight
BATCH_BYTES = 512 << 20
PROBE_SIDE = 256  # every method can take an image of this size

Pieces = list[Image]


class Batch(NamedTuple):
    problems: list[MatrecError | None]  # for each photo
    features: np.ndarray  # a row for each photo that has no problem


def read_batches(photos: Iterable[Any], read: Callable[[Any], Pieces], extractor: Any) -> Iterator[Batch]:
    """Run `extractor` on the pieces that `read` cuts from each photo, holding only one batch of them."""

    def attempt(photo: Any) -> Pieces | MatrecError:
        try:
            return read(photo)
        except MatrecError as error:
            return error.with_traceback(None)

    waiting: list[Pieces | MatrecError] = []
    size = 0
    for pieces in parallel_map(attempt, photos):
        waiting.append(pieces)
        size += sum(piece.nbytes for piece in pieces) if isinstance(pieces, list) else 0
        if (len(waiting) % BATCH == 0 and len(waiting) >= 8 * worker_count()) or size > BATCH_BYTES:
            yield _encode(waiting, extractor)
            waiting, size = [], 0
    if waiting:
        yield _encode(waiting, extractor)


def _encode(photos: list[Pieces | MatrecError], extractor: Any) -> Batch:
    problems = [photo if isinstance(photo, MatrecError) else None for photo in photos]
    sound = [photo for photo in photos if isinstance(photo, list)]
    if not sound:
        return Batch(problems, np.empty((0, 0), np.float32))
    try:
        features = extractor.transform([piece for pieces in sound for piece in pieces])
        if not np.isfinite(features).all():
            raise MatrecError("its features are not finite numbers")
        return Batch(problems, tile_mean(features, len(sound[0])))
    except MatrecError as error:
        if len(photos) == 1:
            extractor.transform(
                [np.zeros((PROBE_SIDE, PROBE_SIDE, 3), np.uint8)]
            )  # raises if no photo can do
            return _encode([error.with_traceback(None)], extractor)
    middle = len(photos) // 2
    first, second = _encode(photos[:middle], extractor), _encode(photos[middle:], extractor)
    found = [half.features for half in (first, second) if len(half.features)]
    return Batch(first.problems + second.problems, np.concatenate(found) if found else first.features)
