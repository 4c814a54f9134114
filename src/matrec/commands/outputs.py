"""Checks on an output path, made before any long work: matrec replaces only its own output of that kind."""

import os
import re
import zipfile
from pathlib import Path
from typing import Literal

from matrec.core.errors import MatrecError, listing

Kind = Literal["model", "predictions", "features", "onnx", "report", "maps"]

# How matrec's own files begin. A table to which the user has added a column is no longer one.
_FILES = {
    "model": rb'.{8}\{"__metadata__":\{.*"matrec":',
    "predictions": rb"path,label,probability(,best,runner_up,familiarity,reason,[^\n]*)?\r?\n",
    "onnx": rb"\x08.\x12\x06matrec",  # the format's version, then the producer's name
}
_TABLE = rb"dataset,method,"
_FOLDERS: dict[str, dict[str, bytes | None]] = {
    "report": {
        "report.html": rb"\s*<!doctype html>",
        "predictions.csv": rb"(dataset,)?method,",
        "suspects.csv": rb"path,label,suggested,score\r?\n",
        **dict.fromkeys(["results.csv", "per_class.csv", "timings.csv", "learning_by_class.csv"], _TABLE),
        "per_photo.csv": _TABLE,
        **{f"plots/{name}_curve.csv": _TABLE for name in ("dictionary", "training", "learning")},
        "plots/confusion.csv": _TABLE,
        **dict.fromkeys(["summary.json", "settings.json", "run.json", "evidence.npz"]),
        **dict.fromkeys(["projection.png", "plots/filters.png"]),
    },
    "maps": {"areas.csv": rb"path,class,value,pixels,fraction\b"},  # pictures are ours by their names
}
_REPORT_MARKS = ("report.html", "summary.json", "settings.json")


def check_output(out: Path, *inputs: Path | str, kind: Kind) -> None:
    """Refuse an output that cannot be written, or that would replace anything but an earlier one."""
    remedy, folder = "Give another path for the output.", kind in _FOLDERS
    if out.exists() and not (out.is_dir() if folder else out.is_file()):
        what = "a folder" if out.is_dir() else "a file" if out.is_file() else "a device or a pipe"
        raise MatrecError(f"{out} is {what}. {remedy}")
    home = out.absolute() if folder else out.absolute().parent
    parent = next(path for path in (home, *home.parents) if path.exists())
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise MatrecError(f"Cannot write in {parent}. {remedy}")
    for source in (Path(path) for path in inputs if path and Path(path).exists()):
        if out.is_file() and out.samefile(source):
            raise MatrecError(f"Writing {out} would replace an input. {remedy}")
        if kind == "report" and source.is_dir() and out.resolve().is_relative_to(source.resolve()):
            raise MatrecError(f"{out} is inside {source}, where its pictures would pass for photos. {remedy}")
    if foreign := _foreign_in(out, kind) if folder else [out] * (out.exists() and not _is_own(out, kind)):
        raise MatrecError(
            f"The output would replace what is not matrec's own {kind} output. "
            f"Give another path, or move this away:{listing(foreign)}"
        )


def _is_own(file: Path, kind: str) -> bool:
    if file.stat().st_size == 0:  # as mktemp leaves it
        return True
    if kind != "features":
        return _begins(file, _FILES[kind])
    try:
        with zipfile.ZipFile(file) as arrays:
            return set(arrays.namelist()) == {"features.npy", "paths.npy", "labels.npy"}
    except zipfile.BadZipFile:
        return False


def _foreign_in(folder: Path, kind: str) -> list[Path]:
    """The files that a run would write over, and that no earlier run wrote."""
    earlier = kind != "report" or all((folder / name).is_file() for name in _REPORT_MARKS)
    present = {folder / name: opening for name, opening in _FOLDERS[kind].items() if (folder / name).exists()}
    return [
        file
        for file, opening in present.items()
        if not (earlier and file.is_file() and (opening is None or _begins(file, opening)))
    ]


def _begins(file: Path, pattern: bytes) -> bool:
    with file.open("rb") as opened:
        return re.match(pattern, opened.read(1 << 16), re.DOTALL) is not None
