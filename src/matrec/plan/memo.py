"""What was worked out from a file, remembered for as long as the file stays as it is."""

import hashlib
import json
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Self

from matrec.core.files import atomic, cache_folder

SETTLED_NS = 2 * 10**9  # a file written since could change again within one tick of its clock


def digest(value: Any) -> str:
    """A hash of plain values, the same on every machine."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


class Memo:
    """A table in the user's cache, named by `subject`, and saved when its block ends."""

    def __init__(self, *subject: str) -> None:
        self.path = cache_folder() / "memos" / f"{digest(subject)}.json"
        self.saved = self.path.read_text(encoding="utf-8") if self.path.exists() else "{}"
        self.table: dict[str, Any] = json.loads(self.saved)

    def of_file(self, file: Path, compute: Callable[[Path], Any]) -> Any:
        """`compute(file)`, which gives plain values."""
        status = file.stat()
        stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
        known_stamp, value = self.table.get(str(file), (None, None))
        if known_stamp != stamp:
            value = compute(file)
            if time.time_ns() - status.st_ctime_ns > SETTLED_NS:
                self.table[str(file)] = stamp, value
        return value

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if (text := json.dumps(self.table)) != self.saved:
            with atomic(self.path) as draft:
                draft.write_text(text, encoding="utf-8")


def content_hash(path: Path) -> str:
    """The SHA-256 of a file, or a hash of the names and contents of all files in a folder."""
    path = path.absolute()
    with Memo("content", str(path)) as memo:
        if not path.is_dir():
            return memo.of_file(path, _sha256)
        return digest(
            {file.relative_to(path).as_posix(): memo.of_file(file, _sha256) for file in _files(path)}
        )


def files_hash(files: list[Path]) -> str:
    """A hash of the contents of some files, in their order."""
    with Memo("content", str(files[0].absolute().parent)) as memo:
        return digest([memo.of_file(file.absolute(), _sha256) for file in files])


def _sha256(file: Path) -> str:
    if not os.access(file, os.R_OK):
        return "unreadable"  # whoever needs the file names it
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _files(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Follows links, but not in circles. Hidden files are no photos, and change as people browse."""
    if (real := folder.resolve()) in above or not os.access(folder, os.R_OK):
        return
    for entry in os.scandir(folder):
        if entry.name.startswith("."):
            continue
        if entry.is_dir():
            yield from _files(Path(entry), (*above, real))
        elif entry.is_file():
            yield Path(entry)
