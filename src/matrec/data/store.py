"""The packed store: every piece of every photo in one memory-mapped file, and an index."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from matrec.core.errors import MatrecError
from matrec.core.files import mapped
from matrec.core.images import Image, Images, LazyImages

PIXELS_FILE = "pixels.bin"
INDEX_FILE = "index.npz"


@dataclass(eq=False, repr=False)
class Index:
    """All that is known of a data set but its pixels. Photos are sorted by label, then path."""

    name: str  # of the data set
    paths: np.ndarray  # (photos,) str, relative to the source
    labels: np.ndarray  # (photos,) str; "" if unlabelled
    groups: np.ndarray  # (photos,) str, the specimen; "" if unknown
    roles: np.ndarray  # (photos, given splits) str: train, val, test or ""
    signatures: np.ndarray  # (photos,) records by which duplicates are found
    hashes: np.ndarray  # (photos,) str, 128 bits in hex of the shapes and pixels of a photo's pieces
    sizes: np.ndarray  # (photos, 2) height and width before cropping
    shapes: np.ndarray  # (photos, pieces, 2) height and width as stored
    levels: tuple[int, int] | None  # the 16-bit values that became 0 and 255; None without 16-bit files
    digest: str  # changes with the pixels, their scale, or the paths, labels, groups or roles
    summary: str = ""  # how the source was read, in one paragraph
    ids: np.ndarray = field(default_factory=lambda: np.empty(0, str))  # (photos,) a hash of each file's bytes
    overviews: np.ndarray = field(default_factory=lambda: np.empty(0, int))  # (photos, 2) see `Store.whole`

    def __len__(self) -> int:
        return len(self.paths)

    @property
    def pieces(self) -> int:
        """Images for each photo: 1 unless it was cut into tiles."""
        return self.shapes.shape[1]

    @property
    def smallest_side(self) -> int:
        """The shortest side of any stored image."""
        return int(self.shapes.min())

    def save(self, folder: Path) -> None:
        values: dict[str, Any] = {field.name: getattr(self, field.name) for field in fields(self)}
        values["levels"] = self.levels or ()
        np.savez(folder / INDEX_FILE, **values)


class Store(Index):
    """A folder written by `pack`.

    Attributes
    ----------
    images : sequence of read-only RGB uint8 arrays
        `pieces` for each photo, photo by photo. They are views of the file, and cost no memory.
    """

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        if not (self.folder / INDEX_FILE).is_file():
            raise MatrecError(f"{folder} holds no packed images. Run the stage that prepares them first.")
        with np.load(self.folder / INDEX_FILE) as index:
            values = {name: array if array.ndim else array.item() for name, array in index.items()}
        values["levels"] = tuple(values["levels"].tolist()) or None
        super().__init__(**values)
        self._shapes = np.concatenate([self.shapes, self.overviews[:, None]], axis=1).reshape(-1, 2)
        self._offsets = np.concatenate([[0], np.cumsum(self._shapes.prod(axis=1) * 3)])

    @cached_property
    def _pixels(self) -> np.ndarray:
        mapped[self] = self.folder.absolute()
        return np.asarray(np.memmap(self.folder / PIXELS_FILE, np.uint8, "r"))

    @property
    def images(self) -> Images:
        return LazyImages(self._image, range(len(self) * self.pieces))

    def _image(self, index: int) -> Image:
        return self._stored(*divmod(index, self.pieces))

    def whole(self, photo: int) -> Image:
        """A photo to look at: its one piece or, if it was cut into tiles, an overview of its region."""
        return self._stored(photo, self.pieces if self.overviews[photo].all() else 0)

    def _stored(self, photo: int, piece: int) -> Image:
        at = photo * (self.pieces + 1) + piece  # each photo's pieces are followed by its overview, if any
        return self._pixels[self._offsets[at] : self._offsets[at + 1]].reshape(*self._shapes[at], 3)

    def close(self) -> None:
        """Let go of the file, which Windows cannot delete while it is mapped. The index stays usable.

        The mapping ends with the last image that views it.
        """
        vars(self).pop("_pixels", None)

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return Store, (self.folder,)
