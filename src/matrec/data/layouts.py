"""Work out from a source's layout which photos it holds, with their labels, specimens and given splits."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from matrec.core.errors import MatrecError, listing
from matrec.data.archives import unpacked
from matrec.data.catalogue import look_up
from matrec.data.folders import label_by_pattern, read_folders, read_names, top_of
from matrec.data.listing import (
    EXCLUDED,
    TABLE,
    Tree,
    contents,
    is_excluded,
    is_image,
    read_tree,
)
from matrec.data.masks import pair_masks
from matrec.data.matching import role_of_table
from matrec.data.names import TABLE_SUFFIXES, folded, tidied
from matrec.data.official import add_official_splits
from matrec.data.photos import Listing, Photo
from matrec.data.settings import FileSettings
from matrec.data.table import label_tables, read_table

UNLISTED = "not in the table"


@contextmanager
def open_source(
    name: str, source: Path | None, labelled: bool, files: FileSettings | None = None
) -> Iterator[Listing]:
    """List a folder, table, zip or tar, sorted by label and path. The files exist inside the block."""
    entry, files = look_up(name), files or FileSettings()
    if source is None or not source.exists():
        cause = f"dataset={name} needs a source" if source is None else f"The source {source} does not exist"
        raise MatrecError(f"{cause}. Set source to a folder of photos, a .csv, a zip or a tar.")
    plain = source.is_dir() or source.suffix.lower() in TABLE_SUFFIXES or is_image(source)
    with nullcontext(source.absolute()) if plain else unpacked(source) as path:
        if path.is_dir() or is_image(path):
            tree = read_tree(path, files.exclude) if path.is_dir() else Tree(path.parent, [path.name])
            found = _read_tree(tree, labelled, files.label, entry.lists)
        else:
            found = read_lone_table(path, labelled and not files.label, files.exclude)
        if files.label:
            label_by_pattern(found, files.label, labelled)
        if not found.photos:
            raise MatrecError(_why_nothing(source, found, labelled))
        _join_spellings(found)
        photos = (_group_scales(photo, entry.scale_prefix) for photo in found.photos)
        found.photos = sorted(photos, key=lambda photo: (photo.label, photo.path))
        yield found


def read_lone_table(file: Path, labelled: bool, exclude: str) -> Listing:
    """A table given by name. Of the files that it leaves out, those beside its photos are reported."""
    root = file.parent
    found = read_table(root, file.name, lambda: read_tree(root).photos, labelled)
    listed = {photo.path for photo in found.photos}
    for folder in sorted({posixpath.dirname(path) for path in listed}):
        if (root / folder).is_dir():
            paths = (posixpath.join(folder, name) for name in contents(root / folder)[1])
            found.ignored |= {path: UNLISTED for path in paths if is_image(path) and path not in listed}
    _exclude(found, {path for path in listed if is_excluded(path, exclude)})
    return found


def _read_tree(tree: Tree, labelled: bool, pattern: str, lists: tuple[str, ...]) -> Listing:
    found = read_names(tree) if pattern else read_folders(tree, labelled)
    tables = {} if pattern or lists else label_tables(tree)
    if tables and (by_tables := _read_tables(tree, tables, found, labelled)):
        found = by_tables
        _exclude(found, {photo.path for photo in found.photos if tree.others.get(photo.path) == EXCLUDED})
        found.ignored |= dict.fromkeys(tree.photos, UNLISTED)
    else:
        tables = {}
        if lists and labelled:
            add_official_splits(found, tree.root.joinpath(*top_of(tree)), lists)
    masks = pair_masks(tree.photos, tree.masks)
    found.photos = [replace(photo, mask=masks.get(photo.path, "")) for photo in found.photos]
    used = {photo.path for photo in found.photos}.union(tables)
    found.ignored = {
        path: why for path, why in sorted((found.ignored | tree.others).items()) if path not in used
    }
    return found


def _read_tables(tree: Tree, tables: dict[str, bool], by_folders: Listing, labelled: bool) -> Listing | None:
    """What a folder's own tables say, or None if they only repeat what its class folders say better."""
    roles = {name: role_of_table(name) if len(tables) > 1 else "" for name in tables}
    if len(tables) > 1 and not all(roles.values()):
        raise MatrecError(
            "Several tables label these photos. Give one as the source, or leave the others out with "
            f"files.exclude:{listing(tables)}"
        )
    names = ", ".join(tables)
    found, listed = Listing(tree.root, f"the table{'s' * (len(tables) > 1)} {names}"), dict[str, Photo]()
    for name, role in roles.items():
        part = read_table(tree.root, name, lambda: tree.photos, labelled, role)
        found.problems += part.problems
        for photo in part.photos:
            if listed.setdefault(photo.path, photo) != photo:
                found.problems.append(f"{name}: another table lists {photo.path} too; keep it in one")
    found.photos = list(listed.values())
    classes = {photo.path: folded(photo.label) for photo in by_folders.photos if photo.label}
    shared = [photo for photo in found.photos if photo.path in classes]
    repeats = all(folded(photo.label) == classes[photo.path] for photo in shared)
    adds = any(photo.group or photo.roles or photo.path not in classes for photo in found.photos)
    if len(set(classes.values())) < 2:
        return found
    is_whole = len(shared) == len(classes)
    if repeats and not adds and not found.problems and not (is_whole and by_folders.problems):
        return None
    if is_whole and (repeats or not any(tables.values())):
        return found
    if not labelled:
        return None
    raise MatrecError(
        f"Both the folders and {names} could give the classes, and the table lists {len(shared)} of the "
        f"{len(classes)} photos in those folders. To use the table, give it as the source. To use the "
        f"folders, add --set 'files.exclude={'|'.join(map(re.escape, tables))}'."
    )


def _exclude(found: Listing, paths: set[str]) -> None:
    found.photos = [photo for photo in found.photos if photo.path not in paths]
    found.ignored |= dict.fromkeys(sorted(paths), EXCLUDED)


def _why_nothing(source: Path, found: Listing, labelled: bool) -> str:
    text = (
        f"Found no {'labelled ' * labelled}photos in {source}. Put images in one subfolder per class, list "
        "them in a table with the columns path and label, or set files.label to take classes from names."
    )
    kinds = defaultdict(list)
    for path, why in found.ignored.items():
        kinds[why].append(path)
    reasons = {TABLE: "no table with the columns path and label, in CSV or .xlsx"}
    reasons["a mask"] = "a mask; to learn material maps from masks, give their folder as --masks"
    unused = [
        f"{paths[0]}{f' and {len(paths) - 1} more' * (len(paths) > 1)}: {reasons.get(why, why)}"
        for why, paths in kinds.items()
    ]
    return text + listing(unused + found.problems)


def _join_spellings(found: Listing) -> None:
    """Names that differ only in case, spacing or Unicode form get their commonest spelling."""
    spellings: dict[str, dict[str, list[str]]] = {"label": defaultdict(list), "group": defaultdict(list)}
    for column, by_key in spellings.items():
        counts = Counter(getattr(photo, column) for photo in found.photos)
        for text in sorted(counts, key=lambda text: (-counts[text], text)):
            by_key[_key(text)].append(text)
    for texts in spellings["label"].values():
        if len(texts) > 1:
            found.remarks.append(f"{' and '.join(map(repr, texts))} are one class.")
    labels, groups = (
        {text: tidied(texts[0]) for texts in by_key.values() for text in texts}
        for by_key in spellings.values()
    )
    found.photos = [
        replace(photo, label=labels[photo.label], group=groups[photo.group]) for photo in found.photos
    ]


def _key(text: str) -> str:
    return "/".join(map(folded, text.split("/")))


def _group_scales(photo: Photo, scale_prefix: str) -> Photo:
    """The scaled copies of a training photo are one specimen."""
    if not scale_prefix or photo.roles != ("train",) or photo.group:
        return photo
    return replace(photo, group=f"{photo.label}/{re.sub(scale_prefix, '', posixpath.basename(photo.path))}")
