"""What a model keeps of its training photos, to tell later whether it is scored on them."""

import numpy as np

from matrec.data.signatures import SIGNATURE
from matrec.data.store import Index
from matrec.splits.cautions import leak
from matrec.splits.duplicates import find_duplicates
from matrec.splits.specimens import Describe
from matrec.splits.splits import Splits

Seen = dict[str, np.ndarray]  # plain numeric arrays, from which no photo can be rebuilt


def remember(store: Index, splits: Splits, describe: Describe | None) -> Seen:
    """Record the training photos of the first split."""
    train = splits.splits[0].train
    return {"signatures": store.signatures[train].view(np.uint8).reshape(len(train), -1)}


def seen_before(seen: Seen, store: Index, indices: np.ndarray, describe: Describe | None) -> list[str]:
    """Cautions if some of the photos `indices` are copies or look-alikes of those in `seen`."""
    trained = np.ascontiguousarray(seen["signatures"]).view(SIGNATURE).ravel()
    sets = find_duplicates(np.concatenate([trained, store.signatures[indices]]))
    copies = int(np.isin(sets[len(trained) :], sets[: len(trained)]).sum())
    return [leak(copies, len(indices), "photos", "duplicate")] if copies else []
