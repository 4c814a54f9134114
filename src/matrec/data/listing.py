"""List a folder, passing over what operating systems, network drives and notebooks leave in it."""

import os
import posixpath
import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from matrec.core.errors import MatrecError
from matrec.data.masks import find_masks
from matrec.data.names import TABLE_SUFFIXES

IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp", ".avif", ".gif", ".jp2"}
    | {".heic", ".heif", ".hif", ".tga", ".pbm", ".pgm", ".ppm", ".pnm"}
)
MAP_SUFFIX = ".map.png"
OWN_SUFFIXES = (MAP_SUFFIX, ".labels.png")  # what `matrec predict --map` writes is no photo
JUNK_NAMES = frozenset(
    {"thumbs.db", "desktop.ini", "__macosx", "__pycache__", "$recycle.bin", "system volume information"}
    | {"lost+found", "@eadir", "#recycle", "#snapshot", "@__thumb", "@recycle", "@recently-snapshot"}
)

MASK, EXCLUDED, TABLE, OTHER = "a mask", "excluded by files.exclude", "a table that is not read", "no image"
_UNREAD = {
    "a video; save its frames as images": ".mp4 .m4v .mov .avi .mkv .webm .wmv .mpg .mpeg .mts .3gp",
    "a camera's raw file; export it as JPEG or TIFF": ".dng .cr2 .cr3 .nef .arw .raf .orf .rw2 .pef .raw",
    "an image format that is not read; save it as PNG or TIFF": (
        ".jxl .psd .exr .hdr .dds .pcx .ico .svg .eps .dcm .czi .nd2 .lif .dm3 .dm4 .fits .j2k .qoi .npy"
    ),
    "an archive; unpack it": ".zip .tar .tgz .gz .7z .rar",
    TABLE: " ".join(TABLE_SUFFIXES) + " .xls .ods .numbers .parquet",
}
_REASONS = {suffix: reason for reason, suffixes in _UNREAD.items() for suffix in suffixes.split()}


@dataclass
class Tree:
    """What lies under `root`, as sorted relative paths with forward slashes."""

    root: Path
    photos: list[str] = field(default_factory=list)
    masks: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    others: dict[str, str] = field(default_factory=dict)  # every file that is no photo, and what it is


def read_tree(root: Path, exclude: str = "") -> Tree:
    """Sort the files under `root`, following links that do not loop, but for those that `exclude` finds."""
    tree = Tree(root)
    _walk(tree, "", exclude, frozenset())
    tree.masks = find_masks(root, tree.photos)
    tree.others |= dict.fromkeys(tree.masks, MASK)
    tree.photos = [path for path in tree.photos if path not in tree.others]
    return tree


def _walk(tree: Tree, inside: str, exclude: str, above: frozenset[Path]) -> None:
    if (real := (tree.root / inside).resolve()) in above:
        return
    folders, files = contents(tree.root / inside)
    for path in (inside + name for name in files):
        if is_excluded(path, exclude):
            tree.others[path] = EXCLUDED
        elif is_image(path):
            tree.photos.append(path)
        else:
            tree.others[path] = _REASONS.get(suffix_of(path), OTHER)
    for path in (inside + name for name in folders):
        if not is_excluded(f"{path}/", exclude):
            tree.folders.append(path)
        elif not os.access(tree.root / path, os.R_OK):
            continue
        _walk(tree, f"{path}/", exclude, above | {real})


def contents(folder: Path) -> tuple[list[str], list[str]]:
    """Return the names of the folders and of the files directly in `folder`, sorted, without junk."""
    try:
        with os.scandir(folder) as scan:
            entries = sorted((entry.name, entry.is_dir()) for entry in scan if not is_junk(entry.name))
    except OSError as error:
        raise MatrecError(f"Cannot list {folder}: {error.strerror}. Check its permissions.") from None
    return [name for name, inner in entries if inner], [name for name, inner in entries if not inner]


def is_excluded(path: str, pattern: str) -> bool:
    return bool(pattern and search(pattern, path))


def search(pattern: str, text: str) -> re.Match[str] | None:
    """Whichever Unicode form either is in."""
    return re.search(unicodedata.normalize("NFC", pattern), unicodedata.normalize("NFC", text))


def suffix_of(path: str | PurePath) -> str:
    return posixpath.splitext(path)[1].lower()


def is_image(path: str | PurePath) -> bool:
    return suffix_of(path) in IMAGE_SUFFIXES


def is_junk(name: str) -> bool:
    return name.startswith((".", "~$")) or name.endswith(OWN_SUFFIXES) or name.lower() in JUNK_NAMES
