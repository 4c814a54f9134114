"""Read photos, labels, specimens and given sets from a table."""

import posixpath
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from matrec.core.errors import MatrecError
from matrec.data.folders import is_split, role_in
from matrec.data.listing import TABLE, Tree, suffix_of
from matrec.data.matching import find_files
from matrec.data.names import TABLE_SUFFIXES, role_of, words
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
    fits = find_files(root, name, columns[0], photos)
    in_folders = [role_in(files[0]) for files in fits]
    if not (splits or role) and all(in_folders) and is_split(in_folders):
        splits = columns[3] = in_folders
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
    fits = find_files(tree.root, table, sheet.cells("path") or [], lambda: tree.photos)
    return 2 * sum(len(files) == 1 and (tree.root / files[0]).is_file() for files in fits) > len(fits)
