"""Find image files, passing over what operating systems and notebooks leave among them."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath

from matrec.core.decode import HEIC_SUFFIXES
from matrec.core.errors import MatrecError, listing

# HEIC counts as an image so that it is refused by name, never passed over.
IMAGE_SUFFIXES = HEIC_SUFFIXES.union(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp", ".avif", ".gif", ".jp2"},
    {".pbm", ".pgm", ".ppm", ".pnm"},
)
MAP_SUFFIX = ".map.png"  # what `matrec predict --map` writes is no photo
JUNK_NAMES = frozenset({"thumbs.db", "desktop.ini", "__macosx", "__pycache__", "@eadir", "$recycle.bin"})


def find_images(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """Return the files named and the images under the folders named, each once, in the order given."""
    given = [Path(path) for path in paths]
    if missing := [path for path in given if not path.exists()]:
        raise MatrecError(f"These do not exist. Check the paths:{listing(missing)}")
    found: list[Path] = []
    for path in given:
        if path.is_dir():
            found += filter(is_image, walk(path))
        elif not is_junk(path.name):
            found.append(path)
    if heic := [path for path in found if path.suffix.lower() in HEIC_SUFFIXES]:
        raise MatrecError(f"HEIC is not supported. Export these as JPEG or PNG:{listing(heic)}")
    if not found:
        raise MatrecError(f"Found no JPEG, PNG, BMP, TIFF or WebP images in:{listing(given)}")
    return list(dict.fromkeys(found))


def walk(folder: Path, _above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Yield the files under `folder` in sorted order, following links that do not loop."""
    if (real := folder.resolve()) not in _above:
        folders, files = contents(folder)
        yield from files
        for child in folders:
            yield from walk(child, _above | {real})


def contents(folder: Path) -> tuple[list[Path], list[Path]]:
    """Return the folders and the files directly in `folder`, sorted, without junk."""
    try:
        with os.scandir(folder) as scan:
            entries = sorted((entry.name, entry.is_dir()) for entry in scan if not is_junk(entry.name))
    except OSError as error:
        raise MatrecError(f"Cannot list {folder}: {error.strerror}. Check its permissions.") from None
    return (
        [folder / name for name, is_folder in entries if is_folder],
        [folder / name for name, is_folder in entries if not is_folder],
    )


def is_image(path: PurePath) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def is_junk(name: str) -> bool:
    return name.startswith(".") or name.endswith(MAP_SUFFIX) or name.lower() in JUNK_NAMES
