"""Read classes, specimens and given sets from the names of folders, or classes from the names of files."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from matrec.data.listing import EXCLUDED, MASK, OTHER, Tree, search
from matrec.data.masks import is_mask_name
from matrec.data.names import IMAGE_WORDS, PHOTO_WORDS, ROLES, folded, role_of, words
from matrec.data.photos import Listing, Photo

UNLABELLED = "in a test folder without classes"
_SERIES = frozenset({"fold", "split", "set", "part", "batch", "lot", "day", "session", "run", "train"})

Names = tuple[str, ...]


def read_folders(tree: Tree, labelled: bool) -> Listing:
    """Read a tree as [wrapper/][set/]class/[set/][specimen/]photo."""
    top = top_of(tree)
    places = {path: _names_below(top, posixpath.dirname(path)) for path in tree.photos}
    level = _level_of_sets(set(places.values()))
    photos = [_photo(path, names, level) for path, names in places.items()]
    layout = "class/specimen folders" if any(photo.group for photo in photos) else "class folders"
    if not any(photo.label for photo in photos):
        layout = "folders without classes"
    found = Listing(tree.root, layout if level is None else f"{layout} in train/val/test sets", photos)
    if level is not None:
        sets = sorted({names[level] for names in places.values() if names[level:] and role_of(names[level])})
        found.remarks.append(f"Sets: {', '.join(sets)}.")
    if labelled:
        _set_aside_unlabelled(found, places, level)
        found.problems += _empty_classes(tree, top, level) + _mirrored(set(places.values()), level)
    return found


def read_names(tree: Tree) -> Listing:
    """The photos with their given sets, for `label_by_pattern`."""
    roles = {path: role_in(path) for path in tree.photos}
    given = is_split(roles.values())
    found = Listing(tree.root, "files in train/val/test sets" if given else "files")
    for path, role in roles.items():
        if given and not role:
            found.problems.append(f"{path}: it is not in train, val or test; move it there, or exclude it")
        else:
            found.photos.append(Photo(path, roles=(role,) * given))
    return found


def label_by_pattern(found: Listing, pattern: str, labelled: bool) -> None:
    """Take each class from the file's name, or from its path if the pattern holds a slash."""
    photos, found.photos = found.photos, []
    found.layout += ", labelled by files.label"
    for photo in photos:
        match = search(pattern, photo.path if "/" in pattern else posixpath.basename(photo.path))
        label = (" ".join(filter(None, match.groups())) if match.re.groups else match[0]) if match else ""
        if label.strip() or not labelled:
            found.photos.append(replace(photo, label=label))
        else:
            found.problems.append(f"{photo.path}: files.label finds no class in it; rename or exclude it")


def role_in(path: str) -> str:
    """The set that the innermost folder of a path to name one speaks of."""
    return next(filter(None, map(role_of, path.split("/")[-2::-1])), "")


def is_split(roles: Iterable[str]) -> bool:
    """Whether there is something to train on and something to test on."""
    return "train" in (known := set(roles)) and bool(known & {"val", "test"})


def top_of(tree: Tree) -> Names:
    """The folders that merely wrap the data set."""
    folders = {tuple(path.split("/")[:-1]) for path in tree.photos}
    top: Names = ()
    while folders and all(len(names) > len(top) for names in folders):
        inner, *others = {names[: len(top) + 1] for names in folders}
        if others:
            break
        if inner[-1].lower() not in IMAGE_WORDS:
            is_class = not any(_names_below(inner, "/".join(names)) for names in folders)
            beside = (name for name in tree.folders if tuple(name.split("/")[:-1]) == top)
            if is_class or any(name != "/".join(inner) and not _is_aside(tree, name) for name in beside):
                break
        top = inner
    return top


def _names_below(top: Names, folder: str) -> Names:
    """Without `images` and the like, nor the second of `train/train`, as archives often unpack."""
    names: list[str] = []
    for name in folder.split("/")[len(top) :]:
        in_class = bool(names) and not role_of(names[-1])
        again = names[-1:] == [name] and not in_class
        if name and not again and name.lower() not in (PHOTO_WORDS if in_class else IMAGE_WORDS):
            names.append(name)
    return tuple(names)


def _level_of_sets(places: set[Names]) -> int | None:
    """Whether train, val and test are the outer folders, or those in each class. Else `train` is a class."""
    for level in (0, 1):
        names = {place[level] for place in places if len(place) > level}
        roles, plain = {role_of(name) for name in names}, {name for name in names if name.lower() in ROLES}
        if is_split(roles) and (level == 0 or "" not in roles):
            return level
        holds_classes = any(len(place) > 1 and place[0] in plain for place in places)
        if level == 0 and names and (holds_classes or names == plain or ("" not in roles and len(roles) > 1)):
            return level
    return None


def _photo(path: str, names: Names, level: int | None) -> Photo:
    roles: tuple[str, ...] = ()
    if level is not None:
        roles, names = (role_of("".join(names[level : level + 1])),), names[:level] + names[level + 1 :]
    label, specimen, *_ = (*names, "", "")
    return Photo(path, label, specimen and f"{label}/{specimen}", roles)


def _set_aside_unlabelled(found: Listing, places: dict[str, Names], level: int | None) -> None:
    """A test set without any classes is for predicting. Other photos without a class are a mistake."""
    has_classes = {places[photo.path][:1] for photo in found.photos if photo.label}
    photos, found.photos, strays = found.photos, [], defaultdict(list)
    for photo in photos:
        if photo.label and photo.roles != ("",):
            found.photos.append(photo)
        elif photo.roles == ("test",) and has_classes and places[photo.path][:1] not in has_classes:
            found.ignored[photo.path] = UNLABELLED
        else:
            strays[posixpath.dirname(photo.path)].append(photo.path)
    place = "a class folder" if level is None else "a class folder of train, val or test"
    for folder, paths in strays.items():
        which = f"{paths[0]} and {len(paths) - 1} more: they are" if paths[1:] else f"{paths[0]}: it is"
        pattern = f"^{re.escape(folder)}/[^/]+$" if folder else "^[^/]+$"
        found.problems.append(
            f"{which} not in {place}; move such photos into one, or leave them out with "
            f"--set 'files.exclude={pattern}'"
        )


def _empty_classes(tree: Tree, top: Names, level: int | None) -> list[str]:
    filled = {folder for path in tree.photos for folder in _parents(path)}
    problems = []
    for folder in tree.folders:
        parts = tuple(folder.split("/"))
        if folder in filled or parts[: len(top)] != top or posixpath.dirname(folder) not in filled | {""}:
            continue
        names = _names_below(top, folder)
        is_class = len(names) == 2 and role_of(names[0]) if level == 0 else len(names) == 1
        if is_class and names[-1] == parts[-1] and not _is_aside(tree, folder):
            holds = next((why for why in _held(tree, folder) if why not in (OTHER, EXCLUDED)), "")
            cause = f"this class has no photos, but {holds}" if holds else "this class is empty; add photos"
            problems.append(f"{folder}/: {cause}, or remove the folder")
    return problems


def _mirrored(places: set[Names], level: int | None) -> list[str]:
    """Folders such as fold1 and fold2 that each hold the same classes would pass for the classes."""
    inner = defaultdict(set)
    for names in places:
        inner[names[:1]].add(folded("".join(names[1:2])))
    outer = sorted(name for (name, *_) in filter(None, inner))
    shared = set.intersection(*inner.values()) - {""} if inner else set()
    if level is not None or len(shared) < 2 or not all(_SERIES.intersection(words(name)) for name in outer):
        return []
    return [
        f"{', '.join(outer[:5])}: each holds {', '.join(sorted(shared)[:5])}, which may be the classes; "
        "take those with --set 'files.label=([^/]+)/[^/]+$', or list the photos in a table"
    ]


def _is_aside(tree: Tree, folder: str) -> bool:
    """Whether a folder without photos is meant to have none."""
    held = set(_held(tree, folder))
    return bool(held) and (is_mask_name(posixpath.basename(folder)) or held <= {MASK, EXCLUDED})


def _held(tree: Tree, folder: str) -> list[str]:
    return [why for path, why in tree.others.items() if path.startswith(f"{folder}/")]


def _parents(path: str) -> list[str]:
    return [path[:at] for at, letter in enumerate(path) if letter == "/"]
