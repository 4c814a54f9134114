"""Decide which photos are the same specimen: by name, as copies, or as look-alikes."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np

from matrec.core.errors import MatrecError
from matrec.data.catalogue import look_up
from matrec.data.store import Index
from matrec.splits.duplicates import find_duplicates
from matrec.splits.folds import codes, in_lone_group
from matrec.splits.links import Pairs, by_class, connect, join, link_equal
from matrec.splits.lookalikes import MOST, add_lookalikes
from matrec.splits.settings import SplitSettings

Describe = Callable[[], np.ndarray]  # gives the default backbone's features of a store, (photos, d)


@dataclass(frozen=True, eq=False)
class Specimens:
    """Numberings of a store's photos, each (photos,), and how they came about."""

    copies: np.ndarray
    known: np.ndarray  # copies and named specimens
    groups: np.ndarray  # those and look-alikes
    unmixed: np.ndarray  # the same, with classes joined only by names and identical pixels
    searched: bool
    by_image: list[str]  # classes of one named specimen, or of copies of one photo
    cut: list[str]  # classes of one big group of look-alikes
    unmatched: int  # file names that the pattern misses


def needs_search(store: Index, settings: SplitSettings) -> bool:
    """Whether these are a user's own photos, of which some name no specimen."""
    return (
        settings.search and look_up(store.name).protocol == "k-fold" and bool((store.groups == "").sum() > 1)
    )


def find_specimens(store: Index, settings: SplitSettings, describe: Describe | None) -> Specimens:
    """Group a store's photos. A class that would be one group is left in smaller ones."""
    classes, copies = codes(store.labels), find_duplicates(store.signatures)
    names = [store.groups, *([_named_by(settings.pattern, store.paths)] if settings.pattern else [])]
    exact, within = link_equal(store.signatures["exact"]), by_class(copies, classes)

    def named(where: np.ndarray | bool) -> list[Pairs]:
        return [exact, *(link_equal(name, where & (name != "")) for name in names)]

    lone = in_lone_group(classes, connect(len(store), [*named(True), link_equal(within)]))
    firm = connect(len(store), named(~lone))
    known = join(firm, link_equal(within), classes)
    groups = known = join(known, link_equal(copies), classes, MOST)  # or specks on one backdrop would be one
    cut, searched = np.zeros(len(store), bool), False
    if describe and needs_search(store, settings):
        groups, cut = add_lookalikes(known, _features(describe), classes, store.groups == "")
        searched = True
    unmixed = connect(len(store), [link_equal(firm), link_equal(by_class(groups, classes))])
    by_image, one_group = (np.unique(store.labels[which]).tolist() for which in (lone, cut & ~lone))
    unmatched = int((names[1] == "").sum()) if settings.pattern else 0
    return Specimens(copies, known, groups, unmixed, searched, by_image, one_group, unmatched)


def _features(describe: Describe) -> np.ndarray:
    try:
        return describe()
    except MatrecError as error:
        raise MatrecError(
            f"{error}\nmatrec needs the default backbone to find photos of one specimen. To go without, "
            "set splits.specimen=none, or name the specimens."
        ) from error


def _named_by(pattern: str, paths: np.ndarray) -> np.ndarray:
    matches = [
        re.search(pattern, file.stem) or re.search(pattern, file.name) for file in map(PurePosixPath, paths)
    ]
    if not any(matches):
        raise MatrecError(
            f"specimen '{pattern}' matches no file name, such as {PurePosixPath(paths[0]).name}. "
            "For names such as part7_shot2.jpg, give ^[^_]+"
        )
    return np.array([("/".join(match.groups("")) or match[0]) if match else "" for match in matches])
