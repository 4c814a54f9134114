"""Draw the splits of a data set by its protocol, keeping specimens and duplicates on one side."""

import re
from collections import Counter
from itertools import combinations
from pathlib import PurePosixPath

import numpy as np

from matrec.core.errors import MatrecError, listing
from matrec.data.catalogue import look_up
from matrec.data.store import Index
from matrec.splits.duplicates import Pairs, connect, find_duplicates
from matrec.splits.folds import assign_folds, codes, groups_per_class, in_lone_group
from matrec.splits.settings import SplitSettings
from matrec.splits.splits import Split, Splits

RANDOM_HALVES = 5  # splits drawn when the count is auto


def draw_splits(store: Index, settings: SplitSettings, seed: int) -> Splits:
    """Split a store's photos. Split k is the same however many splits are asked for."""
    entry = look_up(store.name)
    classes, copies = codes(store.labels), find_duplicates(store.signatures)
    groups, remarks = _group(store, settings, copies)
    protocol = entry.protocol if settings.protocol == "auto" else settings.protocol
    given = settings.protocol == "auto" and protocol != "specimens" and given_splits(store)
    _check_classes(store, None if given else groups)
    count = (1 if entry.synthetic else None) if settings.count == "auto" else settings.count

    if given:
        splits, text = given, "The official splits" if protocol == "official" else "The source's own split"
        leaks = ((np.isin(groups[test], groups[train]).sum(), len(test)) for train, test in splits[:count])
        if (worst := max(leaks))[0]:
            remarks.append(f"{worst[0]} of {worst[1]} test photos have a specimen or duplicate in training")
    elif protocol == "official":
        raise MatrecError(
            f"This copy of {store.name} lacks its official splits (labels/*.txt beside images/, or train/ "
            "and test/). Set source to the whole data set, or set protocol to k-fold or halves."
        )
    elif protocol == "specimens":
        splits = _by_specimen(store, settings.train_specimens, copies)
        text = f"Train on {settings.train_specimens} of each class's specimens, test on the others"
    elif protocol == "halves":
        rngs = (np.random.default_rng([seed, k]) for k in range(count or RANDOM_HALVES))
        splits, text = [_halve(classes, groups, rng) for rng in rngs], "Random halves of each class"
    else:
        wanted = entry.folds if settings.folds == "auto" else settings.folds
        folds = assign_folds(classes, groups, wanted, np.random.default_rng(seed))
        splits = [_split(folds != k, folds == k) for k in np.unique(folds)]
        text = f"Stratified {len(splits)}-fold cross-validation"

    if entry.one_specimen:
        remarks.append("each class is one specimen, so it is split by image")
    elif not given and protocol != "specimens" and len(store) > groups.max() + 1:
        named = (store.groups != "").any() or settings.specimen
        remarks.insert(0, f"{'specimens and duplicates' if named else 'duplicates'} stay on one side")
    run = splits[:count]
    _check_training(store, run)
    share = f"{len(run)} of " * (len(run) < len(splits)) + f"{len(splits)} split{'s' * (len(splits) > 1)}"
    return Splits(run, "; ".join([f"{text} ({share})", *remarks]) + ".", groups)


def split_for_model(store: Index, settings: SplitSettings) -> Splits:
    """What a saved model learns from: the training photos of the source's first split, or else all."""
    groups, _ = _group(store, settings, find_duplicates(store.signatures))
    everything = np.ones(len(store), bool)
    splits = given_splits(store)[:1] or [_split(everything, ~everything)]
    _check_classes(store, groups)
    _check_training(store, splits)
    return Splits(splits, "", groups)


def _group(store: Index, settings: SplitSettings, copies: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Return a number for each photo that validation must keep together, and remarks for the results.

    Specimens from the layout, specimens from the file-name pattern and duplicates are merged. A class
    that has only one specimen is grouped by its duplicates alone.
    """
    specimens, remarks = [store.groups], []
    if settings.specimen:
        specimens.append(_named_specimens(store, settings.specimen))
        if unmatched := (specimens[1] == "").sum():
            remarks.append(f"the specimen pattern misses {unmatched} of the file names")
    classes, everything = codes(store.labels), np.ones(len(store), bool)

    def merged(where: np.ndarray) -> np.ndarray:
        links = [_links(names, where & (names != "")) for names in specimens]
        return connect(len(store), [_links(copies, everything), *links])

    lone = in_lone_group(classes, merged(everything))
    if names := np.unique(store.labels[lone]).tolist():
        which = ", ".join(names) if len(names) <= 5 else f"{len(names)} classes"
        remarks.append(f"split by image where a class has only one specimen ({which})")
    return merged(~lone), remarks


def _named_specimens(store: Index, pattern: str) -> np.ndarray:
    files = map(PurePosixPath, store.paths)
    matches = [re.search(pattern, file.stem) or re.search(pattern, file.name) for file in files]
    if not any(matches):
        raise MatrecError(
            f"specimen '{pattern}' matches no file name, such as {PurePosixPath(store.paths[0]).name}. "
            "For names such as part7_shot2.jpg, give ^[^_]+"
        )
    return np.array([("/".join(match.groups("")) or match[0]) if match else "" for match in matches])


def _links(keys: np.ndarray, where: np.ndarray) -> Pairs:
    """Link each chosen photo to the first one with the same key."""
    chosen = np.flatnonzero(where)
    _, first, same = np.unique(keys[chosen], return_index=True, return_inverse=True)
    return chosen, chosen[first[same]]


def given_splits(store: Index) -> list[Split]:
    """Validation photos join the training set, or are the test set where there is no other."""
    splits = []
    for roles in store.roles.T:
        test = roles == ("test" if "test" in roles else "val")
        splits.append(_split((roles != "") & ~test, test))
    return [split for split in splits if len(split.train) and len(split.test)]


def _by_specimen(store: Index, train_count: int, copies: np.ndarray) -> list[Split]:
    """Every choice of training specimens, the least used first: ab, cd, ac, bd, ad, bc."""
    ranks = np.empty(len(store), int)
    for label in np.unique(store.labels):
        ranks[store.labels == label] = codes(store.groups[store.labels == label])
    available = groups_per_class(codes(store.labels), ranks)
    if few := np.unique(store.labels)[available <= train_count].tolist():
        raise MatrecError(
            f"train_specimens={train_count} leaves no specimen of these classes to test on. Lower it, or "
            f"check that the source has class/specimen folders:{listing(few)}"
        )
    choices, used, splits = list(combinations(range(available.min()), train_count)), Counter[int](), []
    while choices:
        choice = min(choices, key=lambda choice: sum(used[rank] for rank in choice))
        choices.remove(choice)
        used.update(choice)
        test = ~np.isin(ranks, choice)
        splits.append(_split(~np.isin(copies, copies[test]), test))
    return splits


def _halve(classes: np.ndarray, groups: np.ndarray, rng: np.random.Generator) -> Split:
    """Shuffle each class and train on its first half; a group follows the first of its photos."""
    trains = np.full(groups.max() + 1, -1)  # for each group: 1, 0, or -1 while undecided
    for label in range(classes.max() + 1):
        shuffled = rng.permutation(groups[classes == label])
        taken = (trains[shuffled] == 1).sum()
        for group, size in Counter(shuffled.tolist()).items():
            if trains[group] < 0:
                trains[group] = taken + size / 2 <= len(shuffled) // 2
                taken += size * trains[group]
    return _split(trains[groups] == 1, trains[groups] == 0)


def _split(train: np.ndarray, test: np.ndarray) -> Split:
    return Split(np.flatnonzero(train), np.flatnonzero(test))


def _check_classes(store: Index, groups: np.ndarray | None) -> None:
    names, classes = np.unique(store.labels, return_inverse=True)
    if len(names) < 2:
        raise MatrecError(
            f"There is only one class, '{names[0]}'. Give at least two, each in its own folder or "
            "under its own label."
        )
    if groups is not None and (small := np.flatnonzero(groups_per_class(classes, groups) < 2).tolist()):
        sizes = np.bincount(classes)
        lines = (
            f"{names[k]}: {'1 photo' if sizes[k] == 1 else f'{sizes[k]} copies of one photo'}" for k in small
        )
        raise MatrecError(
            "These classes are too small to split. Give each at least 2 different photos, or remove "
            f"it:{listing(lines)}"
        )


def _check_training(store: Index, splits: list[Split]) -> None:
    if absent := {name for train, _ in splits for name in np.setdiff1d(store.labels, store.labels[train])}:
        raise MatrecError(
            "A split leaves these classes without a training photo. Add photos of further specimens to "
            f"each, or remove it:{listing(sorted(absent))}"
        )
