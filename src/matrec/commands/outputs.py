"""Checks on an output path, made before any long work: matrec replaces only its own output of that kind."""

import os
import re
import zipfile
from pathlib import Path
from typing import Literal

from matrec.core.errors import MatrecError, listing

Kind = Literal["model", "predictions", "features", "onnx", "report", "maps"]

# How each kind of file that matrec writes begins.
_OPENINGS = {
    "model": rb'.{8}\{"__metadata__":\{.*"matrec":',
    "predictions": rb"path,label,probability\b",
    "onnx": rb"\x08.\x12\x06matrec",  # the format's version, then the producer's name
}
# For each kind of folder, the files that a run may replace in it, and how matrec's own begin.
_FOLDERS = {
    "report": {
        "report.html": rb"\s*<!doctype html>.*matrec",
        "*.csv": rb"dataset,method,",
    },
    "maps": {},
}


def check_output(out: Path, *inputs: Path | str, kind: Kind | None = None, folder: bool = False) -> None:
    """Refuse an output that cannot be written, or that would replace anything but an earlier one."""
    remedy = "Give another path for the output."
    folder = folder or kind in _FOLDERS
    if out.exists() and not (out.is_dir() if folder else out.is_file()):
        what = "a folder" if out.is_dir() else "a file" if out.is_file() else "a device or a pipe"
        raise MatrecError(f"{out} is {what}. {remedy}")
    home = out.absolute() if folder else out.absolute().parent
    parent = next(path for path in (home, *home.parents) if path.exists())
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise MatrecError(f"Cannot write in {parent}. {remedy}")
    for source in (Path(path) for path in inputs if Path(path).exists()):
        if out.is_file() and out.samefile(source):
            raise MatrecError(f"Writing {out} would replace an input. {remedy}")
        if kind != "maps" and folder and source.is_dir() and out.resolve().is_relative_to(source.resolve()):
            raise MatrecError(f"{out} is inside {source}, where its pictures would pass for photos. {remedy}")
    if kind == "report":
        foreign = _foreign_in_report(out)
    else:
        kinds = [kind] if kind else [*_OPENINGS, "features"]
        foreign = [out] if out.is_file() and not any(_is_own(out, each) for each in kinds) else []
    if foreign:
        raise MatrecError(
            f"The output would replace what is not matrec's own {kind} output. "
            f"Give another path, or move this away:{listing(foreign)}"
        )


def _is_own(file: Path, kind: str) -> bool:
    if file.stat().st_size == 0:  # as mktemp leaves it
        return True
    if kind != "features":
        return _begins(file, _OPENINGS[kind])
    try:
        with zipfile.ZipFile(file) as arrays:
            return set(arrays.namelist()) == {"features.npy", "paths.npy", "labels.npy"}
    except zipfile.BadZipFile:
        return False


def _foreign_in_report(folder: Path) -> list[Path]:
    names = "report.html summary.json settings.json projection.png results.csv per_class.csv"
    names += " predictions.csv timings.csv suspects.csv plots/confusion.csv plots/filters.png"
    present = [folder / name for name in names.split() if (folder / name).exists()]
    if all((folder / name).is_file() for name in ("report.html", "summary.json", "settings.json")):
        return [
            file for file in present if file.name == "results.csv" and not _begins(file, rb"dataset,method,")
        ]
    return present


def _begins(file: Path, pattern: bytes) -> bool:
    with file.open("rb") as opened:
        return re.match(pattern, opened.read(4096), re.DOTALL) is not None
