"""The split lists that come with DTD and MINC-2500."""

from dataclasses import replace
from itertools import count, takewhile
from pathlib import Path

from matrec.core.errors import MatrecError
from matrec.data.names import ROLES
from matrec.data.photos import Listing


def add_official_splits(found: Listing, top: Path, training_lists: tuple[str, ...]) -> None:
    """Give photos their roles from labels/train1.txt, test1.txt and so on, beside the images folder."""
    folder = top.parent / "labels"
    splits = []
    for number in takewhile(lambda number: (folder / f"test{number}.txt").is_file(), count(1)):
        roles: dict[str, str] = {}
        for name in (*training_lists, "test"):
            try:
                lines = (folder / f"{name}{number}.txt").read_text(encoding="utf-8").split()
            except (OSError, UnicodeError) as error:
                raise MatrecError(f"Cannot read a split list: {error}. Copy the data set again.") from None
            roles |= dict.fromkeys(map(_class_and_name, lines), ROLES[name])
        splits.append(roles)
    keys = [_class_and_name(photo.path) for photo in found.photos]
    found.photos = [
        replace(photo, roles=tuple(split.get(key, "") for split in splits))
        for photo, key in zip(found.photos, keys, strict=True)
    ]
    found.problems += [
        f"{key}: the official splits list it, but it is missing; restore it, or set dataset=folder"
        for key in sorted(set().union(*splits).difference(keys))
    ]


def _class_and_name(path: str) -> str:
    return "/".join(path.split("/")[-2:])
