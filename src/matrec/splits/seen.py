"""What a model keeps of its training photos, to tell later whether it is scored on them."""

from contextlib import suppress
from zlib import crc32

import numpy as np

from matrec.core.errors import MatrecError
from matrec.data.signatures import SIGNATURE
from matrec.data.store import Index
from matrec.splits.cautions import leak
from matrec.splits.duplicates import find_duplicates
from matrec.splits.folds import codes
from matrec.splits.lookalikes import add_lookalikes
from matrec.splits.specimens import Describe
from matrec.splits.splits import Splits

MOST_KEPT = 2000  # photos, at 2.4 KB each; of the others only a hash is kept

Seen = dict[str, np.ndarray]  # plain numeric arrays, which hold no pixels


def remember(store: Index, splits: Splits, describe: Describe | None) -> Seen:
    """Record the training photos of the first split."""
    train = splits.splits[0].train
    kept = train[np.linspace(0, len(train) - 1, min(len(train), MOST_KEPT)).round().astype(int)]
    seen = {
        "hashes": store.signatures["exact"][train].view(np.int64),
        "signatures": store.signatures[kept].view(np.uint8).reshape(len(kept), -1),
    }
    if splits.searched and describe:
        features = describe()[kept]
        low, step = features.min(axis=0), np.ptp(features, axis=0) / 255 + 1e-12
        levels = ((features - low) / step).round().astype(np.uint8)
        seen |= {"features": levels, "low": low, "step": step, "labels": _numbered(store.labels[kept])}
    return seen


def seen_before(seen: Seen, store: Index, indices: np.ndarray, describe: Describe | None) -> list[str]:
    """A caution if some of the photos `indices` are copies or look-alikes of those in `seen`.

    Look-alikes are sought only if they were in training, and if `describe` can give features.
    """
    trained, scored = (
        np.ascontiguousarray(seen["signatures"]).view(SIGNATURE).ravel(),
        store.signatures[indices],
    )
    groups = copies = find_duplicates(np.concatenate([trained, scored]))
    if describe and "features" in seen:
        with suppress(MatrecError):  # a model that needs no backbone is still scored without one
            features = np.concatenate([seen["low"] + seen["step"] * seen["features"], describe()[indices]])
            classes = codes(np.concatenate([seen["labels"], _numbered(store.labels[indices])]))
            groups = add_lookalikes(copies, features, classes, np.ones(len(copies), bool)).groups
    identical = np.isin(scored["exact"].view(np.int64), seen["hashes"])
    same, alike = (
        identical | np.isin(sets[len(trained) :], sets[: len(trained)]) for sets in (copies, groups)
    )
    return leak(same, alike, "photos", at_least=len(trained) < len(seen["hashes"]))


def _numbered(labels: np.ndarray) -> np.ndarray:
    """A number for each label that does not depend on the others."""
    return np.array([crc32(label.encode(errors="surrogatepass")) for label in labels.tolist()], np.int64)
