"""Read photos, labels, specimens and given sets from a table."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path, PurePosixPath

from matrec.core.errors import MatrecError
from matrec.data.folders import role_in
from matrec.data.listing import TABLE, Tree, contents, suffix_of
from matrec.data.names import TABLE_SUFFIXES, folded, role_of, words
from matrec.data.photos import Listing, Photo
from matrec.data.sheets import VAGUE, Sheet, read_sheet

MOST_TABLES = 20  # in one folder; more are measurements, one for each photo


def read_table(
    root: Path, name: str, photos: Callable[[], list[str]], labelled: bool, role: str = ""
) -> Listing:
    """List what the table `name` under `root` names. `photos` lists all, for rows that give only a name."""
    sheet = read_sheet(root / name, labelled=True) or (None if labelled else read_sheet(root / name, False))
    if sheet is None:
        raise MatrecError(
            f"{name} has no header row with the columns path and label. "
            "Add one, such as: path,label,group,split (the last two are optional)."
        )
    splits = sheet.cells("split")
    columns = [
        sheet.cells(column) or [""] * len(sheet.rows) for column in ("path", "label", "group", "split")
    ]
    fits = _find_files(root, name, columns[0], photos)
    found, listed = Listing(root, f"the table {name}"), dict[str, Photo]()
    for (number, row), files, cell, label, group, split in zip(sheet.rows, fits, *columns, strict=True):
        roles = (role_of(split),) if splits else (role,) * bool(role)
        photo = Photo(files[0], label, group, roles)
        if any(row[len(sheet.header) :]) and suffix_of(name) in (".csv", ".tsv"):
            problem = "it has more cells than the header; put quotes around text that holds the separator"
        elif not cell or (labelled and not label):
            problem = f"it has no {'label' if cell else 'path'}; fill it in or delete the row"
        elif labelled and roles == ("",):
            problem = f"its split is {split!r}; write train, val or test"
        elif len(files) > 1:
            problem = f"{cell} could be {' or '.join(files[:3])}; write its whole path"
        elif listed.setdefault(photo.path, photo) != photo:
            problem = f"an earlier row says otherwise of {cell}; keep one of them"
        else:
            continue
        found.problems.append(f"{name}, row {number}: {problem}")
    found.photos = list(listed.values())
    return found


def label_tables(tree: Tree) -> dict[str, bool]:
    """The tables in a tree that label its photos, and whether their columns only vaguely say so."""
    by_folder = defaultdict(list)
    for path, kind in tree.others.items():
        if kind == TABLE and suffix_of(path) in TABLE_SUFFIXES and "submission" not in words(path):
            by_folder[posixpath.dirname(path)].append(path)
    tables = {}
    for folder, paths in by_folder.items():
        held = sum(photo.startswith(f"{folder}/") for photo in tree.photos)
        in_a_class = 0 < held < len(tree.photos) and not role_of(posixpath.basename(folder))
        for path in paths if len(paths) <= MOST_TABLES and not in_a_class else ():
            try:
                sheet = read_sheet(tree.root / path, labelled=True, peek=True)
            except MatrecError:
                continue  # it is reported as not read
            if sheet is None or "probability" in sheet.names or "suggested" in sheet.names:  # our own output
                continue
            if sheet.rank("path") == VAGUE and not _names_photos(sheet, path, tree):
                continue
            tables[path] = sheet.rank("label") in (None, VAGUE) or sheet.rank("path") == VAGUE
    return tables


def _names_photos(sheet: Sheet, table: str, tree: Tree) -> bool:
    """Whether a column such as `id` holds photos, and not the numbers of classes or something else."""
    if len(set(sheet.cells("label") or [])) == len(sheet.rows):
        return False
    fits = _find_files(tree.root, table, sheet.cells("path") or [], lambda: tree.photos)
    return 2 * sum(len(files) == 1 and (tree.root / files[0]).is_file() for files in fits) > len(fits)


def role_of_table(name: str) -> str:
    """As in `train.csv` and `test/metadata.csv`."""
    return role_of(PurePosixPath(name).stem) or role_in(name)


def _find_files(root: Path, table: str, cells: list[str], photos: Callable[[], list[str]]) -> list[list[str]]:
    """The files that each cell could mean; for one that means none, the path where it should be."""
    folder, spellings = (root / table).parent, cache(_spellings)
    cells = [cell.replace("\\", "/") for cell in cells]
    files = [_as_on_disk(folder / cell, spellings) for cell in cells]
    fits = [[(file.relative_to(root) if file.is_relative_to(root) else file).as_posix()] for file in files]
    if any(map(os.path.isfile, files)):
        return fits
    # The table goes by another convention: bare names, no extension, or the paths of another machine.
    by_end, by_path = defaultdict(list), {}
    for photo in photos():
        parts = folded(photo).split("/")
        for end in ("/".join(parts[start:]) for start in range(len(parts))):
            by_end[end].append(photo)
            by_end[posixpath.splitext(end)[0]].append(photo)
        by_path[folded(photo)] = by_path[
            folded(posixpath.relpath(photo, posixpath.dirname(table) or "."))
        ] = photo
    role, home = role_of_table(table), posixpath.join(posixpath.dirname(table), "")
    for at, cell in enumerate(cells):
        parts = [part for part in folded(cell).split("/") if part not in ("", ".", "..")]
        ends = ("/".join(parts[start:]) for start in range(len(parts)))
        matches = by_end.get("/".join(parts)) or [by_path[end] for end in ends if end in by_path][:1]
        matches = [photo for photo in matches if photo.startswith(home)] or matches
        fits[at] = [photo for photo in matches if role_in(photo) == role] or matches or fits[at]
    return fits


def _as_on_disk(path: Path, spellings: Callable[[Path], dict[str, list[str]]]) -> Path:
    """The path as the disk spells it, if that differs only in Unicode form or case."""
    if path.parent == path or os.path.lexists(path):
        return path
    parent = _as_on_disk(path.parent, spellings)
    names = spellings(parent).get(folded(path.name), [])
    return parent / (names[0] if len(names) == 1 else path.name)


def _spellings(folder: Path) -> dict[str, list[str]]:
    names = defaultdict(list)
    try:
        for name in (name for kind in contents(folder) for name in kind):
            names[folded(name)].append(name)
    except (MatrecError, ValueError):
        pass  # reading the photo will say why
    return names
