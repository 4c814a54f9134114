"""The images and splits on which methods are compared, and what each method may learn from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from matrec.core.errors import MatrecError
from matrec.core.images import Images, select, tile_mean
from matrec.data.store import Store
from matrec.splits.splits import Splits
from matrec.steps.inputs import SPLITS_FILE, Inputs


@dataclass(frozen=True)
class Photos:
    """Some photos of a store. A photo is one image, or several if it was cut into tiles."""

    store: Store
    indices: np.ndarray
    groups: np.ndarray | None = None  # of all the store's photos

    @classmethod
    def all_of(cls, store: Store) -> Self:
        return cls(store, np.arange(len(store)))

    def images(self) -> Images:
        pieces = self.store.pieces
        return select(self.store.images, (self.indices[:, None] * pieces + np.arange(pieces)).ravel())

    def apply(self, function: Callable[[Images], np.ndarray]) -> np.ndarray:
        """One row for each photo: what `function` gives for its images, averaged."""
        return tile_mean(function(self.images()), self.store.pieces)

    def for_each_image(self, values: np.ndarray) -> np.ndarray:
        """Spread a value for each of the store's photos over `images()`."""
        return np.repeat(values[self.indices], self.store.pieces)


@dataclass(frozen=True)
class Task:
    store: Store
    splits: Splits
    transfer: Store | None = None  # other images, to learn on in place of the training images

    @classmethod
    def of(cls, inputs: Inputs) -> Self:
        transfer = Store(inputs["transfer"]) if "transfer" in inputs.paths else None
        return cls(Store(inputs["images"]), Splits.load(inputs["splits"] / SPLITS_FILE), transfer)

    def learning_sets(self) -> dict[int, Photos]:
        """What a method is fitted to, by split. A split is left out if it can share the fit before it."""
        sets: dict[int, Photos] = {}
        previous = None
        for number, (train, test) in enumerate(self.splits.splits):
            photos = self._unseen(test) if self.transfer else Photos(self.store, train, self.splits.groups)
            if previous is None or not np.array_equal(photos.indices, previous.indices):
                sets[number] = previous = photos
        return sets

    def _unseen(self, test: np.ndarray) -> Photos:
        """The transfer photos that are no copy of a test photo."""
        from matrec.splits.duplicates import shared_photos  # brings SciPy, which few stages need

        assert self.transfer is not None
        unseen = np.setdiff1d(np.arange(len(self.transfer)), shared_photos(self.store, test, self.transfer))
        if len(unseen) == 0:
            raise MatrecError("Every transfer image is also a test image. Choose other images to learn from.")
        return Photos(self.transfer, unseen)


def check_patches_fit(name: str, settings: dict[str, Any], store: Store) -> None:
    """Refuse a patch larger than the images before any long work."""
    patch = max(settings.get("patches", [settings.get("patch", 1)]))
    if patch > store.smallest_side:
        raise MatrecError(
            f"{name} cuts patches of {patch} pixels, and the smallest image is "
            f"{store.smallest_side} pixels across. Use a smaller patch, or larger images."
        )
