"""Photos with their masks: a packed store at the photos' own size, and a label image for each."""

import hashlib
import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from matrec.core.errors import MatrecError, listing
from matrec.core.images import LazyImages
from matrec.core.levels import Levels
from matrec.core.parallel import parallel_map
from matrec.data.crop import cut_region
from matrec.data.pack import pack_listing
from matrec.data.photos import Listing
from matrec.data.settings import CropSettings
from matrec.data.store import Store
from matrec.maps.labelme import check_size, read_labelme
from matrec.maps.labels import UNLABELLED, Labels, bands, count_labels
from matrec.maps.legend import NO_CLASS, in_order, name_values
from matrec.maps.masks import Painted, Value, read_mask
from matrec.maps.pairing import match_masks
from matrec.maps.settings import MaskSettings

MASKS_FILE, CLASSES_FILE = "masks.bin", "classes.json"
BYTES_PER_PIXEL = 16  # while one mask is read


class MaskStore(Store):
    """A folder written by `pack_masked`.

    Attributes
    ----------
    classes : (classes,) str
    counts : (photos, classes) labelled pixels
    legend : dict
        From the masks' values to classes.
    mask_hashes : list of str
    unused : list of str
        Masks without a photo.
    """

    def __init__(self, folder: Path | str) -> None:
        super().__init__(folder)
        about = json.loads((self.folder / CLASSES_FILE).read_bytes())
        self.classes, self.counts = np.array(about["classes"], str), np.array(about["counts"], np.int64)
        self.legend, self.mask_hashes, self.unused = about["legend"], about["hashes"], about["unused"]
        self._starts = np.concatenate([[0], self.areas.cumsum()])

    @cached_property
    def areas(self) -> np.ndarray:
        return self.shapes[:, 0].prod(axis=1)

    @property
    def masks(self) -> Sequence[Labels]:
        return LazyImages(self._mask, range(len(self)))

    def describe(self) -> str:
        """The classes and their shares, in a paragraph."""
        shares = self.counts.sum(axis=0) / max(self.counts.sum(), 1)
        classes = ", ".join(f"{name} ({share:.1%})" for name, share in zip(self.classes, shares, strict=True))
        labelled = self.counts.sum() / self.areas.sum()
        text = f"The masks label {labelled:.1%} of the pixels, as {classes}."
        return text + f" Masks without a photo: {len(self.unused)}." * bool(self.unused)

    def _mask(self, photo: int) -> Labels:
        shape = tuple(self.shapes[photo, 0])
        return np.asarray(np.memmap(self.folder / MASKS_FILE, np.uint8, "r", self._starts[photo], shape))


def pack_masked(
    found: Listing,
    masks: Path,
    out: Path,
    crop: CropSettings,
    settings: MaskSettings,
    levels: Levels | None = None,
    legend: dict[str, str] | None = None,
    known: np.ndarray | None = None,
) -> MaskStore:
    """Write the store. `levels`, `legend` and the `known` classes are a model's, for scoring it."""
    files, unused = match_masks(found, masks)
    pack_listing(found, out, crop, levels)
    store = Store(out)
    values = _write_places(store, files, crop)
    names, legend = name_values({value for own in values for value in own}, settings, legend or {})
    classes = in_order(names) if known is None else known.tolist()
    if strangers := [name for name in in_order(names) if name not in classes]:
        raise MatrecError(
            f"The model lacks these classes of the masks:{listing(strangers)}\n"
            f"Use maps.unlabelled, or maps.legend to name them as one of:{listing(classes, 100)}"
        )
    if len(classes) > UNLABELLED:
        raise MatrecError(
            f"The masks have {len(classes)} classes. Merge them to {UNLABELLED} with maps.legend."
        )
    indices = {name: index for index, name in enumerate(classes)} | {NO_CLASS: UNLABELLED}
    about: dict[str, Any] = {"classes": classes, "legend": legend, "counts": [], "hashes": []}
    with (out / MASKS_FILE).open("r+b") as file:
        for own, (height, width) in zip(values, store.shapes[:, 0].tolist(), strict=True):
            table = np.full(256, UNLABELLED, np.uint8)
            table[: len(own)] = [indices[names[value]] for value in own]
            counts, hashed = np.zeros(256, np.int64), hashlib.sha256()
            for rows in bands((height, width)):
                band = table[np.frombuffer(file.read((rows.stop - rows.start) * width), np.uint8)]
                file.seek(-band.size, 1)
                file.write(band.data)
                counts += count_labels(band[None])
                hashed.update(band.data)
            about["counts"].append(counts[: len(classes)].tolist())
            about["hashes"].append(hashed.hexdigest()[:32])
    about["unused"] = [file.name for file in unused]
    (out / CLASSES_FILE).write_text(json.dumps(about, sort_keys=True), encoding="utf-8")
    return MaskStore(out)


def _write_places(store: Store, files: list[Path], crop: CropSettings) -> list[list[Value]]:
    """Write each mask with its own numbering, and return the values that the numbers stand for."""

    def read(photo: int) -> Painted | str:
        file, size = files[photo], tuple(store.sizes[photo].tolist())
        try:
            places, values = read_labelme(file, size) if file.suffix.lower() == ".json" else read_mask(file)
            check_size(places.shape, size)
        except MatrecError as error:
            return f"{file}, the mask of {store.paths[photo]}: {getattr(error, 'reason', error)}"
        places = cut_region(places, crop)
        present = np.flatnonzero(count_labels(places)[:UNLABELLED])
        table = np.full(256, UNLABELLED, np.uint8)
        table[present] = np.arange(len(present))
        return Painted(table[places], [values[index] for index in present])

    values, problems = [], []
    most = BYTES_PER_PIXEL * int(store.sizes.prod(axis=1).max())
    with (store.folder / MASKS_FILE).open("wb") as out:
        for painted in parallel_map(read, range(len(files)), "Reading masks", most):
            if isinstance(painted, str):
                problems.append(painted)
            else:
                out.write(np.ascontiguousarray(painted.places).data)
                values.append(painted.values)
    if problems:
        raise MatrecError(f"Cannot use these masks:{listing(problems, most=50)}")
    return values
