"""The user's cache: outputs by their key, features by photo, and timings, which no output may hold."""

import json
import os
import shutil
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from matrec.core.files import atomic, cache_folder
from matrec.steps.inputs import Seconds

ENTRIES = ("features/*", "photos/*/*", "checkpoints/*", "timings/*", "memos/*")  # each can be made again


def output_folder(key: str) -> Path:
    return cache_folder() / "features" / key


def keep(folder: Path, place: Path) -> Path:
    """Move an output into the cache, unless another process was quicker."""
    place.parent.mkdir(exist_ok=True)
    with suppress(OSError):
        return folder.rename(place)
    return folder


def touch(entry: Path) -> bool:
    """Mark an entry as just used, if it is there."""
    with suppress(FileNotFoundError):
        os.utime(entry)
        return True
    return False


def trim(most_bytes: int) -> None:
    """Remove the entries that have gone unused for longest, until the rest fit."""
    entries = []
    for entry in (path for pattern in ENTRIES for path in cache_folder().glob(pattern)):
        with suppress(FileNotFoundError):  # another command may be trimming too
            if not entry.name.startswith("."):
                size = sum(file.stat().st_size for file in (entry.iterdir() if entry.is_dir() else [entry]))
                entries.append((entry.stat().st_mtime, size, entry))
    for _, size, entry in sorted(entries, reverse=True):
        most_bytes -= size
        if most_bytes < 0:
            with suppress(OSError):
                _remove(entry)


def save_timings(name: str, seconds: Seconds, inputs: Iterable[str] = ()) -> None:
    """Record what an output took, along with what each of the jobs before it did."""
    jobs = {job: spent for other in inputs for job, spent in _timed_jobs(other).items()} | {name: seconds}
    with atomic(_timings_file(name)) as draft:
        draft.write_text(json.dumps(jobs), encoding="utf-8")


def timings(name: str) -> Seconds:
    """The seconds of all the jobs that led to an output, as far as they ran on this machine."""
    total: Counter[str] = Counter()
    for seconds in _timed_jobs(name).values():
        total.update(seconds)
    return dict(total)


def _timed_jobs(name: str) -> dict[str, Seconds]:
    return json.loads(file.read_bytes()) if touch(file := _timings_file(name)) else {}


def _timings_file(name: str) -> Path:
    return cache_folder() / "timings" / f"{name}.json"


def _remove(entry: Path) -> None:
    if entry.is_dir():  # out of sight first, so that a kill leaves no half of an output
        shutil.rmtree(entry.rename(entry.with_name(f"old-{entry.name}")))
    else:
        entry.unlink()
