"""Where files go, outputs that appear whole or not at all, and scratch folders that never stay."""

import os
import re
import secrets
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from platformdirs import user_cache_path

STALE_SECONDS = 24 * 3600  # after which a temporary folder that nobody ever locked is abandoned

mapped: WeakKeyDictionary[Any, Path] = WeakKeyDictionary()  # what must `close()` before its file can go
_in_use: set[Path] = set()
_swapping = threading.Lock()


def cache_folder() -> Path:
    """The user's own cache, which no one else may read."""
    folder = Path(os.environ.get("MATREC_CACHE") or user_cache_path("matrec"))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield a private folder that is removed after the block or, if the process is killed, by the next run.

    It lies in the cache, because the system's temporary folder is often held in memory.
    """
    with _temporary(cache_folder(), "scratch-", 0o700) as folder:
        yield folder


@contextmanager
def atomic(target: Path, *, folder: bool = False) -> Iterator[Path]:
    """Yield a path to write in place of `target`, which it replaces only if the block succeeds.

    With `folder`, the path is a new empty folder, and a folder at `target` is replaced whole.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    with _temporary(target.parent, ".partial-", 0o777) as staging:  # on Windows, files inherit the mode
        draft = staging / target.name
        if folder:
            draft.mkdir()
        yield draft
        _unmap(target)
        with _swapping:
            if draft.is_dir() and target.is_dir():
                target.rename(staging.with_name("replaced"))
            draft.replace(target)


def abandon_work() -> None:
    """Remove this process's temporary folders as it ends on a signal. No output is replaced after this."""
    _swapping.acquire()
    for folder in list(_in_use):
        _remove(folder)


@contextmanager
def _temporary(parent: Path, prefix: str, mode: int) -> Iterator[Path]:
    """A folder beside a lock, which the system releases however the process ends."""
    from filelock import FileLock

    _sweep(parent.absolute(), prefix)
    home = parent.absolute() / f"{prefix}{secrets.token_hex(4)}"
    home.mkdir(mode)
    _in_use.add(home)
    lock = FileLock(home / "lock", thread_local=False)
    try:
        with suppress(NotImplementedError, OSError):  # some network drives have no locks
            lock.acquire()
        (home / "work").mkdir()
        yield home / "work"
    finally:
        lock.release()
        _remove(home)
        _in_use.discard(home)


@cache
def _sweep(parent: Path, prefix: str) -> None:
    """Remove the temporary folders of processes that were killed."""
    from filelock import FileLock

    for home in parent.glob(f"{prefix}*"):
        if home in _in_use or not re.fullmatch(r"[a-z0-9_]{8}", home.name.removeprefix(prefix)):
            continue
        with suppress(NotImplementedError, OSError):  # among them the timeout, if its process lives
            if (home / "work").is_dir() and (home / "lock").is_file():
                with FileLock(home / "lock", timeout=0):
                    pass
                _remove(home)
            elif _left_without_a_lock(home):
                _remove(home)


def _left_without_a_lock(home: Path) -> bool:
    looks_ours = (home / "work").is_dir() or any(home.glob("**/pixels.bin"))
    return looks_ours and time.time() - home.stat().st_mtime > STALE_SECONDS


def _remove(folder: Path) -> None:
    _unmap(folder)
    shutil.rmtree(folder, ignore_errors=True)


def _unmap(folder: Path) -> None:
    """Windows neither deletes nor moves a file that is mapped."""
    for reference in mapped.keyrefs():
        if (holder := reference()) is not None and mapped[holder].is_relative_to(folder.absolute()):
            holder.close()
