"""What the reader of a figure should know about the photos behind it, in sentences."""

import numpy as np

from matrec.data.store import Index
from matrec.splits.settings import SplitSettings
from matrec.splits.specimens import Specimens
from matrec.splits.splits import Split

BY_CHANCE = 0.1  # up to this share of independent photos have a look-alike
_ONLY_FOR = {"folds": "k-fold", "train_specimens": "specimens"}  # settings that one protocol reads


def about_specimens(store: Index, specimens: Specimens, conflicts: list[list[int]]) -> list[str]:
    """Cautions that hold however the photos are split."""
    cautions = []
    if specimens.by_image:
        cautions.append(
            f"Only one specimen stands for {some_classes(specimens.by_image)}, so new specimens may be "
            "recognised less often than the figures say. Photograph more specimens."
        )
    if specimens.cut:
        cautions.append(
            f"One big group of look-alikes makes up {some_classes(specimens.cut)}, and was cut where its "
            "photos differ most. If it is one specimen, the figures are too high: photograph more. If it "
            "is many, name them."
        )
    if specimens.unmatched:
        cautions.append(f"The specimen pattern misses {specimens.unmatched} of the file names.")
    if conflicts:
        cautions.append(
            f"{sum(map(len, conflicts))} photos are identical to one with another label, such as "
            f"{' and '.join(store.paths[conflicts[0][:2]])}."
        )
    return cautions


def about_settings(settings: SplitSettings, protocol: str, text: str, drawn: int) -> list[str]:
    """A caution for each setting that was changed in vain."""
    cautions = [
        f"splits.{name}={getattr(settings, name)} has no effect here. The protocol is: {text}."
        for name, reader in _ONLY_FOR.items()
        if protocol != reader and getattr(settings, name) != getattr(SplitSettings, name)
    ]
    if protocol == "k-fold" and settings.folds not in ("auto", drawn):
        cautions.append(
            f"splits.folds={settings.folds} is more than there are specimens for: {drawn} were drawn."
        )
    if protocol == "specimens" and settings.pattern:
        cautions.append(f"splits.specimen={settings.pattern} acts only inside the training set here: {text}.")
    if settings.count != "auto" and settings.count > drawn:
        cautions.append(f"splits.count={settings.count} has no effect here: the protocol has only {drawn}.")
    return cautions


def about_leaks(specimens: Specimens, given: list[Split]) -> list[str]:
    """A given split is never changed, so say how much of its test set was seen in training."""
    found = [
        [np.isin(sets[test], sets[train]) for sets in (specimens.known, specimens.groups)]
        for train, test in given
    ]
    same, alike = max(found, key=lambda pair: (pair[0].sum(), pair[1].sum()))
    return leak(same, alike, "test photos", "specimen or duplicate")


def leak(
    same: np.ndarray, alike: np.ndarray, photos: str, kind: str = "duplicate", at_least: bool = False
) -> list[str]:
    """A caution, given which photos have their `kind` in training, and which have that or a look-alike."""
    start, end = "At least " * at_least, "in training, so new specimens may score lower."
    if (alike & ~same).mean() > BY_CHANCE:
        sure = f" ({same.sum()} a {kind})" if same.any() else ""
        return [f"{start}{alike.sum()} of {len(alike)} {photos} have a look-alike{sure} {end}"]
    return [f"{start}{same.sum()} of {len(same)} {photos} have a {kind} {end}"] if same.any() else []


def some_classes(names: list[str]) -> str:
    """Name a few classes, or count many."""
    if names == [""]:
        return "all the photos"
    if len(names) > 5:
        return f"each of {len(names)} classes"
    return f"{'each of ' * (len(names) > 1)}{', '.join(map(repr, names))}"
