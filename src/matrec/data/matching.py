"""Find the file that a table's cell means."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path, PurePosixPath

from matrec.core.errors import MatrecError
from matrec.data.folders import role_in
from matrec.data.listing import contents
from matrec.data.names import folded, role_of


def find_files(root: Path, table: str, cells: list[str], photos: Callable[[], list[str]]) -> list[list[str]]:
    """The files under `root` that each cell could mean; for one that means none, where it should be.

    `photos` lists all of them. It is called only if no cell is a path from the table's folder.
    """
    cells = [cell.replace("\\", "/") for cell in cells]
    folder = (root / table).parent
    on_disk = _speller(folder)
    paths = [_relative(on_disk(folder / cell), root) for cell in cells]
    if any(os.path.isfile(root / path) for path in paths):  # noqa: PTH113 (never raises)
        return [[path] for path in paths]
    return [found or [path] for found, path in zip(_by_ending(table, cells, photos()), paths, strict=True)]


def role_of_table(name: str) -> str:
    """As in `train.csv` and `test/metadata.csv`."""
    return role_of(PurePosixPath(name).stem) or role_in(name)


def _by_ending(table: str, cells: list[str], photos: list[str]) -> list[list[str]]:
    """For a table of bare names, of names without an extension, or of the paths of another machine."""
    role, home = role_of_table(table), posixpath.join(posixpath.dirname(table), "")
    by_ending, by_path = defaultdict(list), {}
    for photo in photos:
        for ending in _endings(photo):
            by_ending[ending].append(photo)
            by_ending[posixpath.splitext(ending)[0]].append(photo)
        by_path[_endings(photo)[0]] = by_path[_endings(photo.removeprefix(home))[0]] = photo
    fits = []
    for endings in map(_endings, cells):
        found = by_ending.get(endings[0]) or [by_path[ending] for ending in endings if ending in by_path][:1]
        found = [photo for photo in found if photo.startswith(home)] or found
        fits.append([photo for photo in found if role and role_in(photo) == role] or found)
    return fits


def _endings(path: str) -> list[str]:
    """`a/b/c`, `b/c` and `c`."""
    parts = [*filter(None, map(folded, path.split("/")))] or [""]
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _relative(file: Path, root: Path) -> str:
    if not file.is_relative_to(root):
        return file.as_posix()
    path = file.relative_to(root).as_posix()
    plain = posixpath.normpath(path)
    return plain if plain == path or os.path.realpath(root / plain) == os.path.realpath(file) else path


def _speller(folder: Path) -> Callable[[Path], Path]:
    """Spells a path as the disk does, where the two differ only in Unicode form or case."""
    known = {folder, *folder.parents}

    @cache
    def names_in(parent: Path) -> dict[str, list[str]]:
        names = defaultdict(list)
        try:
            for name in (name for kind in contents(parent) for name in kind):
                names[folded(name)].append(name)
        except (MatrecError, ValueError):
            pass  # reading the photo will say why
        return names

    @cache
    def on_disk(path: Path) -> Path:
        if path in known or path.parent == path:
            return path
        parent = on_disk(path.parent)
        names = names_in(parent).get(folded(path.name), [])
        return parent / (names[0] if len(names) == 1 else path.name)

    return on_disk
