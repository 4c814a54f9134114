"""The files behind what a user names: photos, folders and tables."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from matrec.core.errors import MatrecError, listing
from matrec.data.layouts import read_lone_table
from matrec.data.listing import EXCLUDED, is_excluded, is_junk, read_tree, suffix_of
from matrec.data.names import TABLE_SUFFIXES
from matrec.data.settings import FileSettings
from matrec.data.summary import counted, describe_unused


class FoundPhotos(NamedTuple):
    paths: list[Path]
    summary: str  # how many were found, and what was passed over


def find_photos(paths: Iterable[str | os.PathLike[str]], files: FileSettings | None = None) -> FoundPhotos:
    """The files named, the photos under folders and those listed in tables, each once, in the order given.

    A file that a table lists is kept even if it is missing, so that it can get a row which says so.
    """
    given, exclude = [Path(path) for path in paths], files.exclude if files else ""
    if missing := [path for path in given if not path.exists()]:
        raise MatrecError(f"These do not exist. Check the paths:{listing(missing)}")
    photos: list[Path] = []
    ignored: dict[Path, str] = {}
    for path in given:
        if path.is_dir():
            tree = read_tree(path, exclude)
            photos += (path / photo for photo in tree.photos)
            ignored |= {path / other: why for other, why in tree.others.items()}
        elif is_excluded(path.as_posix(), exclude):
            ignored[path] = EXCLUDED
        elif suffix_of(path) in TABLE_SUFFIXES:
            found = read_lone_table(path.absolute(), False, exclude)
            if found.problems:
                raise MatrecError(f"Cannot use {path}:{listing(found.problems)}")
            photos += (path.parent / photo.path for photo in found.photos)
            ignored |= {path.parent / other: why for other, why in found.ignored.items()}
        elif not is_junk(path.name):
            photos.append(path)
    used = dict.fromkeys(photos)
    read = {*used, *(path for path in given if suffix_of(path) in TABLE_SUFFIXES)}
    unused = {str(path): why for path, why in ignored.items() if path not in read}
    if not used:
        reasons = (f"{path}: {why}" for path, why in unused.items())
        raise MatrecError(f"Found no JPEG, PNG, TIFF or other images in:{listing([*given, *reasons])}")
    return FoundPhotos(list(used), f"Found {counted(len(used), 'photo')}. {describe_unused(unused)}")
