"""What `predict --map` writes: a label image and an overlay for each photo, and one table of areas."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from matrec.core.decode import read_size
from matrec.core.errors import MatrecError
from matrec.core.files import atomic
from matrec.data.listing import OWN_SUFFIXES
from matrec.maps.labels import UNLABELLED, count_labels
from matrec.maps.pictures import label_png, overlay_png, palette
from matrec.maps.tiling import for_each_photo
from matrec.model.map_model import MapModel
from matrec.model.material_map import map_region, mapper
from matrec.model.model import UNKNOWN, Model
from matrec.model.reading import Batch
from matrec.report.spreadsheet import csv_bytes

AREAS_FILE = "areas.csv"
MAP_SUFFIX, LABELS_SUFFIX = OWN_SUFFIXES


def mapped_batches(
    model: Model, photos: list[Path], folder: Path, threshold: float | None
) -> Iterator[Batch]:
    """`model.batches(photos)`, with the maps written along the way. Run it to its end."""
    draw, colours = mapper(model), palette(model.classes_)
    names = dict(enumerate(model.classes_.tolist())) | ({} if threshold is None else {UNLABELLED: UNKNOWN})
    stems = _stems(photos)

    def one(number: int) -> tuple[Batch, np.ndarray | None]:
        nothing = np.empty((0, 0), np.float32)
        if not isinstance(model, MapModel) and (batch := next(model.batches([photos[number]]))).problems[0]:
            return batch, None
        try:
            image = model.read(photos[number])
        except MatrecError as error:
            return Batch([error.with_traceback(None)], nothing), None
        (inside, means), labels = map_region(model, draw, image, threshold)
        counts = count_labels(inside)
        shown = sorted(np.flatnonzero(counts).tolist(), key=lambda label: -counts[label])
        legend = {label: f"{counts[label] / counts.sum():.1%}  {names[label]}" for label in shown}
        _write(folder / f"{stems[number]}{LABELS_SUFFIX}", label_png(labels, colours))
        _write(folder / f"{stems[number]}{MAP_SUFFIX}", overlay_png(image, labels, colours, legend))
        return Batch([None], means[None]) if isinstance(model, MapModel) else batch, counts

    with atomic(folder / AREAS_FILE) as draft, draft.open("wb") as table:
        table.write(b"path,class,value,pixels,fraction,map\n")
        results = for_each_photo(one, range(len(photos)), map(_area, photos))
        for photo, stem, (batch, counts) in zip(photos, stems, results, strict=True):
            if counts is not None:
                pixels = counts[list(names)]
                lines = {"path": str(photo), "class": list(names.values()), "value": list(names)}
                areas = pd.DataFrame(lines | {"pixels": pixels, "fraction": (pixels / pixels.sum()).round(6)})
                table.write(csv_bytes(areas.assign(map=stem + LABELS_SUFFIX)).partition(b"\n")[2])
            yield batch
    print(f"Maps: {folder}", file=sys.stderr)


def _stems(photos: list[Path]) -> list[str]:
    """Each photo's file name, numbered from the second that has it."""
    seen: Counter[str] = Counter()
    stems = []
    for photo in photos:
        seen[photo.name.lower()] += 1
        stems.append(photo.name + (f".{count}" if (count := seen[photo.name.lower()]) > 1 else ""))
    return stems


def _area(photo: Path) -> int:
    with suppress(MatrecError):
        return int(np.prod(read_size(photo)))
    return 0


def _write(path: Path, content: bytes) -> None:
    with atomic(path) as draft:
        draft.write_bytes(content)
