"""The report of a run on masks: IoU for each class, area errors, and the worst photos beside their masks."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from matrec.maps.pictures import palette, tinted
from matrec.maps.scoring import THUMBNAIL, Overlaps
from matrec.maps.store import MaskStore
from matrec.report import pictures
from matrec.report.evidence import Evidence, digest
from matrec.report.files import write_run
from matrec.report.map_text import class_table, map_cautions
from matrec.report.shell import render
from matrec.report.standings import Standing, standings, verdict
from matrec.report.statistics import Tally
from matrec.splits.splits import Splits

PIXELS = "pixels"  # stands where other runs name a classifier
MEAN_IOU, ACCURACY = "mean IoU", "pixel accuracy"


class MapRow(NamedTuple):
    settings: dict[str, Any]
    overlaps: Overlaps
    seconds: dict[str, float]  # "fit" for all splits, and "map" for one photo, where they are known
    command: str  # that trains it


@dataclass(frozen=True, eq=False)
class MapComparison:
    store: MaskStore
    splits: Splits
    rows: dict[str, MapRow]
    source: str
    settings: dict[str, Any]
    provenance: dict[str, Any]

    @cached_property
    def evidence(self) -> Evidence:
        counts = {(name, PIXELS): row.overlaps for name, row in sorted(self.rows.items())}
        return Evidence(
            dataset=self.store.name,
            protocol=self.splits.protocol,
            photos=digest(self.store.hashes, self.store.mask_hashes),
            splits=digest(*(part for split in self.splits.splits for part in split)),
            units=np.unique(self.splits.groups, return_inverse=True)[1],
            tallies={
                MEAN_IOU: {key: Tally(own.hits, own.union) for key, own in counts.items()},
                ACCURACY: {key: Tally(own.hits, own.truth, 0 * own.hits) for key, own in counts.items()},
            },
            settings=self.settings,
            row_settings={name: row.settings for name, row in self.rows.items()},
            provenance=self.provenance,
        )

    @cached_property
    def ranked(self) -> list[Standing]:
        return standings(self.evidence)

    @property
    def best(self) -> MapRow:
        return self.rows[self.ranked[0].key[0]]

    def verdict(self) -> str:
        return verdict(self.ranked).replace(f" + {PIXELS}", "")

    def cautions(self) -> list[str]:
        return [*self.splits.cautions, *map_cautions(self.store, self.best.overlaps)]

    def results(self) -> pd.DataFrame:
        """A line for each row, best first."""
        return pd.DataFrame(
            self._key(each.key[0])
            | {
                "mean_iou": each.score,
                "pixel_accuracy": self.evidence.tallies[ACCURACY][each.key].score,
                "area_error": self.rows[each.key[0]].overlaps.by_class()["area_error"].mean(),
                "splits": len(self.splits.splits),
                "protocol": self.splits.protocol,
                "measure": MEAN_IOU,
                "score": each.score,
                "score_low": each.interval[0],
                "score_high": each.interval[1],
            }
            for each in self.ranked
        ).round(2)

    def per_class(self) -> pd.DataFrame:
        return pd.concat(
            pd.DataFrame(self._key(name) | {"class": self.store.classes} | row.overlaps.by_class())
            for name, row in sorted(self.rows.items())
        ).round(2)

    def confusion(self) -> pd.DataFrame:
        frames, classes = [], self.store.classes
        for name, row in sorted(self.rows.items()):
            counts = row.overlaps.confusion[:, :-1]
            cells = actual, predicted = counts.nonzero()
            percent = (100 * counts[cells] / counts.sum(axis=1)[actual]).round(1)
            figures = {"count": counts[cells], "percent": percent}
            names = {"actual": classes[actual], "predicted": classes[predicted]}
            frames.append(pd.DataFrame(self._key(name) | names | figures))
        return pd.concat(frames)

    def per_photo(self) -> pd.DataFrame:
        frames = []
        for name, row in sorted(self.rows.items()):
            own, classes = row.overlaps, self.store.classes
            photos, (true, found) = np.flatnonzero(own.tested), own.areas()
            names = {
                "path": self.store.paths[photos].repeat(len(classes)),
                "class": np.tile(classes, len(photos)),
            }
            iou = 100 * own.hits[photos] / np.where(own.union[photos], own.union[photos], np.nan)
            figures = {"iou": iou.ravel(), "true_area": true.ravel(), "predicted_area": found.ravel()}
            frames.append(pd.DataFrame(self._key(name) | names | figures))
        return pd.concat(frames).round(3)

    def timings(self) -> pd.DataFrame:
        return pd.DataFrame(
            self._key(name)
            | {"ms_per_image": 1000 * row.seconds.get("map", np.nan), "fit_seconds": row.seconds.get("fit")}
            for name, row in sorted(self.rows.items())
        ).round(3)

    def worst(self, row: MapRow) -> list[tuple[str, float, list[bytes]]]:
        """A photo's name, its mean IoU, and pictures of it, of its mask and of its map."""
        colours, found = palette(self.store.classes), []
        for photo, labels in row.overlaps.worst.items():
            image = self.store.images[photo]
            tints = (tinted(image, each, colours, THUMBNAIL) for each in (self.store.masks[photo], labels))
            jpegs = [pictures.jpeg(picture, THUMBNAIL) for picture in (image, *tints)]
            found.append((self.store.paths[photo], row.overlaps.photo_iou(photo), jpegs))
        return found

    def _key(self, name: str) -> dict[str, Any]:
        return {"dataset": self.evidence.title, "method": name, "classifier": PIXELS}


def write_map_report(run: MapComparison, metrics: Path, report: Path) -> str:
    """Write the files that every run writes, and return the results as text."""
    results, evidence = run.results(), run.evidence
    tracked = {
        "summary.json": {evidence.key: {each.key[0]: {PIXELS: round(each.score, 2)} for each in run.ranked}},
        "results.csv": results.sort_values("method"),
        "per_class.csv": run.per_class(),
        "plots/confusion.csv": run.confusion(),
    }
    colours = [bytes(colour).hex() for colour in palette(run.store.classes)]
    about = {"dataset": evidence.dataset, "protocol": evidence.protocol, "provenance": run.provenance}
    rows = {name: {"settings": row.settings} for name, row in run.rows.items()}
    others = {
        "report.html": render("maps.html", run=run, results=results, colours=colours),
        "per_photo.csv": run.per_photo(),
        "timings.csv": run.timings(),
        "settings.json": about | {"run": run.settings, "rows": rows},
    }
    write_run(evidence, metrics, report, tracked, others)
    width = max(map(len, ["method", *run.rows]))
    lines = [f"{'method':<{width}}  mean IoU  95% interval  pixel accuracy  area error"] + [
        f"{row.method:<{width}}  {row.score:8.1f}  {f'{row.score_low:.1f} to {row.score_high:.1f}':>12}  "
        f"{row.pixel_accuracy:14.1f}  {row.area_error:10.2f}"
        for row in results.itertuples()
    ]
    classes = f"{results.method[0]}, by class:\n{class_table(run.store.classes, run.best.overlaps)}"
    return "\n\n".join(
        [
            run.splits.protocol,
            "\n".join(lines),
            classes,
            run.verdict(),
            *(f"Caution: {c}" for c in run.cautions()),
        ]
    )
