"""Which mask belongs to which photo."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path, PurePath

from matrec.core.errors import MatrecError
from matrec.data.listing import is_image, read_tree, suffix_of
from matrec.data.masks import mask_key
from matrec.data.photos import Listing


def match_masks(found: Listing, masks: Path) -> tuple[list[Path], list[Path]]:
    """Return the mask of each photo, and the masks that are left over.

    In `found`, masks leave the photos, folders turn from classes into specimens, and problems are added.
    """
    if not masks.exists():
        raise MatrecError(f"The masks {masks} do not exist. Give the folder that holds them.")
    files = [file for file in _files_in(masks) if is_image(file) or suffix_of(file) == ".json"]
    holds_source = masks.is_dir() and found.root.resolve().is_relative_to(masks.resolve())
    places = {photo: (found.root / photo.path).absolute() for photo in found.photos}
    if holds_source:
        photos = {place.resolve() for place in places.values()}
        files = [file for file in files if file.resolve() not in photos]
    else:
        taken = {file.resolve() for file in files}
        found.photos = [photo for photo in found.photos if places[photo].resolve() not in taken]
    if not files or not found.photos:
        raise MatrecError(
            f"Found no masks in {masks} apart from the photos. Give a folder of PNG, TIFF or LabelMe files. "
            "Beside its photo, name a mask like wall_mask.png for wall.jpg."
        )
    by_key, owners = defaultdict(list), defaultdict(list)
    for file in files:
        by_key[mask_key(file)].append(file)
    chosen = []
    for photo in found.photos:
        path = PurePath(photo.path)
        fits = {file: _fit(places[photo], file.absolute()) for file in by_key[mask_key(path)]}
        best = [file for file, fit in fits.items() if fit == max(fits.values())]
        if not best:
            found.problems.append(f"{photo.path}: it has no mask; add {path.stem}.png, or remove the photo")
        elif len(best) > 1:
            found.problems.append(f"{photo.path}: {' and '.join(map(str, best))} could be its mask; keep one")
        else:
            owners[best[0]].append(photo.path)
            chosen.append(best[0])
    found.problems += [
        f"{file}: it could be the mask of {' and of '.join(paths)}; give each its own, in like-named folders"
        for file, paths in owners.items()
        if len(paths) > 1
    ]
    found.photos = [replace(photo, label="", group=photo.group or photo.label) for photo in found.photos]
    if any(photo.group for photo in found.photos):
        found.layout = found.layout.replace("class folders", "a folder for each specimen")
    found.layout = found.layout.replace("photos without classes", "plain folders")
    used = {file.resolve() for file in owners}
    found.ignored = {
        path: why for path, why in found.ignored.items() if (found.root / path).resolve() not in used
    }
    return chosen, [file for file in files if file not in owners and is_image(file)]


def _files_in(masks: Path) -> list[Path]:
    if not masks.is_dir():
        return [masks]
    tree = read_tree(masks)
    return [masks / path for path in sorted([*tree.photos, *tree.others])]


def _fit(photo: Path, mask: Path) -> tuple[int, int, bool, bool]:
    """Among masks of one name, prefer like-named folders, as train_annot/ is to train/, then an image."""
    ours, theirs = (re.findall(r"[^\W_]+", str(path.parent).casefold()) for path in (photo, mask))
    shared = sum(min(ours.count(word), theirs.count(word)) for word in set(ours))
    return shared, -len(theirs), mask.stem == photo.stem, is_image(mask)
