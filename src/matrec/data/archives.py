"""Unpack a zip or tar into a temporary folder, and nowhere else."""

import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import IO

from matrec.core.errors import MatrecError
from matrec.core.files import scratch_folder
from matrec.core.progress import progress
from matrec.data.listing import is_junk

MAX_MEMBERS = 500_000
MAX_BYTES = 64 * 10**9  # unpacked
MAX_RATIO = 100  # unpacked to packed size, for whatever unpacks to more than ANY_RATIO_BYTES
ANY_RATIO_BYTES = 500 * 10**6

Members = Iterator[tuple[str, IO[bytes] | None]]  # a name with its content, or None for a folder

_DAMAGE = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError)


@contextmanager
def unpacked(archive: Path) -> Iterator[Path]:
    """Yield a folder that holds the archive's plain files and folders, and remove it afterwards."""
    with scratch_folder() as folder:
        try:
            for name, content in progress(_members(archive), "Unpacking"):
                _write(archive, name, content, folder)
        except (*_DAMAGE, UnicodeError) as error:
            raise MatrecError(
                f"Cannot unpack {archive}: {error}. Copy it again, or unpack it yourself and give the folder."
            ) from None
        yield folder


def _members(archive: Path) -> Members:
    if tarfile.is_tarfile(archive):
        return _tar_members(archive)
    if zipfile.is_zipfile(archive):
        return _zip_members(archive)
    raise MatrecError(
        f"{archive} is not a whole zip or tar. Give a folder of photos, a .csv, a zip or a tar."
    )


def _zip_members(archive: Path) -> Members:
    with zipfile.ZipFile(archive, metadata_encoding="utf-8") as opened:
        members = opened.infolist()  # zipfile never reads past a member's declared size
        _check_size(archive, len(members), sum(member.file_size for member in members))
        for member in members:
            with opened.open(member) as content:
                yield member.filename, None if member.filename.endswith(("/", "\\")) else content


def _tar_members(archive: Path) -> Members:
    size = 0
    with tarfile.open(archive) as opened:
        for count, member in enumerate(opened, 1):
            size += member.size
            _check_size(archive, count, size)
            if not (member.isfile() or member.isdir()):
                raise MatrecError(
                    f"{archive} holds a link or a device, {member.name}. "
                    "Pack plain files only, or unpack it yourself and give the folder."
                )
            yield member.name, opened.extractfile(member)


def _check_size(archive: Path, count: int, size: int) -> None:
    allowed = min(MAX_BYTES, max(ANY_RATIO_BYTES, MAX_RATIO * archive.stat().st_size))
    if count > MAX_MEMBERS or size > allowed:
        limit = f"{MAX_MEMBERS:,} files" if count > MAX_MEMBERS else f"{allowed / 1e9:.1f} GB unpacked"
        raise MatrecError(
            f"{archive} is over its limit of {limit}. If you trust it, unpack it and give the folder."
        )


def _write(archive: Path, name: str, content: IO[bytes] | None, folder: Path) -> None:
    path = PureWindowsPath(name)  # knows both separators, and drives
    if path.anchor or ".." in path.parts or any(PureWindowsPath(part).drive for part in path.parts):
        raise MatrecError(
            f"{archive} holds {name}, which lies outside it. Pack it again with relative paths."
        )
    if any(map(is_junk, path.parts)):
        return
    target = folder.joinpath(*path.parts)
    (target if content is None else target.parent).mkdir(parents=True, exist_ok=True)
    if content is not None:
        with target.open("wb") as file:
            shutil.copyfileobj(content, file)
