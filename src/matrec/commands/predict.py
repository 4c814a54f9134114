"""Labels, and material maps, for new photos. Rows are written as they come, and the imports are few."""

import csv
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from matrec.commands.outputs import check_output
from matrec.core.errors import MatrecError, listing
from matrec.core.files import atomic
from matrec.core.progress import progress
from matrec.data.inputs import find_photos
from matrec.data.settings import FileSettings
from matrec.model.model import Model
from matrec.model.reading import Batch
from matrec.report.spreadsheet import as_text

COLUMNS = ["path", "label", "probability"]
DETAILS = ["best", "runner_up", "familiarity", "reason"]
DECIMALS = 4

Row = dict[str, Any]


def predict(
    model: Model,
    paths: list[Path],
    out: Path | None = None,
    threshold: float | None = None,
    details: bool = False,
    maps: Path | None = None,
    files: FileSettings | None = None,
) -> None:
    """Write a CSV row for each photo to `out` or standard output, and the map of each into `maps`.

    A photo that cannot be used gets a row that says why, and an error is raised after the last row.
    """
    if out:
        check_output(out, *paths, kind="predictions")
    if maps:
        check_output(maps, kind="maps")
    for_maps, threshold = threshold, model.threshold_for(threshold)  # the model's own is for whole photos
    photos, summary = find_photos(paths, files)
    print(summary, file=sys.stderr)
    columns = COLUMNS + (DETAILS + [f"p_{name}" for name in model.classes_]) * details
    failed: dict[Path, str] = {}
    if maps:
        from matrec.commands.draw_maps import mapped_batches

        batches = mapped_batches(model, photos, maps, for_maps)
    else:
        batches = model.batches(photos)
    with _output(out) as file:
        _write(file, columns)
        for row in progress(_rows(model, photos, batches, threshold, failed), "Labelling", len(photos)):
            _write(file, [row.get(column, "") for column in columns])
    if failed:
        problems = (f"{photo}: {reason}" for photo, reason in failed.items())
        raise MatrecError(f"{len(failed)} of {len(photos)} photos got no label:{listing(problems)}")


def _rows(
    model: Model,
    photos: list[Path],
    batches: Iterator[Batch],
    threshold: float | None,
    failed: dict[Path, str],
) -> Iterator[Row]:
    names = iter(photos)
    for problems, features in batches:
        answers = zip(*model.explain(features, threshold), strict=True) if len(features) else iter(())
        for problem, photo in zip(problems, names, strict=False):
            if problem:
                failed[photo] = reason = getattr(problem, "reason", str(problem))
                yield {"path": str(photo), "label": f"error: {reason}", "reason": reason}
                continue
            label, probabilities, familiarity, reason = next(answers)
            best, runner_up = model.classes_[(-probabilities).argsort(kind="stable")[:2]]
            numbers = {f"p_{name}": value for name, value in zip(model.classes_, probabilities, strict=True)}
            numbers |= {"probability": probabilities.max(), "familiarity": familiarity}
            texts = {"path": photo, "label": label, "best": best, "runner_up": runner_up, "reason": reason}
            yield {column: str(text) for column, text in texts.items()} | {
                column: round(float(number), DECIMALS) for column, number in numbers.items()
            }


@contextmanager
def _output(out: Path | None) -> Iterator[BinaryIO]:
    if out is None:
        yield sys.stdout.buffer
        return
    with atomic(out) as draft, draft.open("wb") as file:
        yield file


def _write(file: BinaryIO, cells: list[Any]) -> None:
    line = io.StringIO()
    csv.writer(line).writerow(map(as_text, cells))  # its own line end makes it quote both \r and \n
    file.write(line.getvalue().removesuffix("\r\n").encode(errors="backslashreplace") + b"\n")
    file.flush()
