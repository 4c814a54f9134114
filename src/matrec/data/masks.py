"""Tell masks from photos, and which photo a mask belongs to."""

import posixpath
import re
from collections import defaultdict
from pathlib import Path, PurePath

import numpy as np

from matrec.core.decode import ImageError, read_picture, read_size
from matrec.data.names import IMAGE_WORDS, PHOTO_WORDS, folded, words

_WORD = (
    r"masks?|labels?|gt|seg|segs|annot|annotations?|segmentations?|groundtruths?|segmentation(class|object)"
)
_AFFIX = re.compile(rf"[-_. ]({_WORD})$|^(mask|label)[-_]")
_INNER_SUFFIX = re.compile(r"\.(jpe?g|png|tiff?|bmp)$")
_JPEG = re.compile(r"\.(jpe?g?|jfif)$", re.IGNORECASE)
FLAT_SHARE = 0.6  # of pixels that equal their neighbour: a photo's noise leaves far fewer


def mask_key(path: str | PurePath) -> str:
    """What `a.jpg` shares with its mask, be that `a.png`, `a_mask.png` or `a.jpg.png`."""
    return _INNER_SUFFIX.sub("", _AFFIX.sub("", _stem(path), count=1))


def is_mask_name(folder: str) -> bool:
    """Whether a folder's name, such as `masks`, `ground_truth` or `train_annot`, speaks of annotations."""
    parts = words(folder)
    return any(re.fullmatch(_WORD, end) for end in ("".join(parts[-1:]), "".join(parts[-2:]))) or parts[
        :1
    ] in (
        ["mask"],
        ["masks"],
    )


def find_masks(root: Path, images: list[str]) -> list[str]:
    """The masks among images under `root`. A name alone is too little: `mask` and `labels` can be classes."""
    masks = set(_in_mask_folders(root, images))
    namesakes = defaultdict(list)
    for path in images:
        if path not in masks:
            namesakes[posixpath.dirname(path), mask_key(path)].append(path)
    for paths in namesakes.values():
        if len(paths) > 1:
            masks.update(_beside_their_photo(root, paths))
    return [path for path in images if path in masks]


def pair_masks(photos: list[str], masks: list[str]) -> dict[str, str]:
    """Each photo's mask: the one beside it, or at the same place in a folder of masks."""
    places = {_place(mask): mask for mask in masks}
    return {photo: places.get(_place(photo), "") for photo in photos} if places else {}


def _place(path: str) -> tuple[str, ...]:
    *folders, name = path.split("/")
    return *filter(None, map(_subject, folders)), mask_key(name)


def _subject(folder: str) -> str:
    """A folder's name without the words for images and masks: `train`, for `train_annot`."""
    parts = re.split(r"[-_. ]+", folded(folder).replace("ground_truth", "gt"))
    return " ".join(part for part in parts if part not in PHOTO_WORDS and not re.fullmatch(_WORD, part))


def _in_mask_folders(root: Path, images: list[str]) -> list[str]:
    held, children = defaultdict(list), defaultdict(set)
    for path in images:
        names = path.split("/")[:-1]
        for depth, name in enumerate(names):
            children["/".join(names[:depth])].add(name)
            held["/".join(names[: depth + 1])].append(path)
    masks: list[str] = []
    keys: set[str] = set()
    for parent, siblings in children.items():
        for name in filter(is_mask_name, siblings):
            files = held[posixpath.join(parent, name)]
            beside = [other for other in siblings if not is_mask_name(other)]
            keys = keys or {mask_key(p) for p in images if not any(map(is_mask_name, p.split("/")[:-1]))}
            sample = files[:: -(-len(files) // 3)]
            is_twin = _subject(name) in map(_subject, beside)  # as train_annot is of train
            if IMAGE_WORDS.intersection(map(str.lower, beside)) or (
                any(mask_key(path) in keys for path in sample)
                and (is_twin or all(_is_flat(root / path) for path in sample))
            ):
                masks += files
    return masks


def _beside_their_photo(root: Path, paths: list[str]) -> list[str]:
    photo, *others = sorted(paths, key=lambda path: (_has_affix(path), not _JPEG.search(path), path))
    if _has_affix(photo):
        return []
    if not _JPEG.search(photo) and not _has_affix(others[0]) and _is_flat(root / photo):
        photo, others[0] = others[0], photo  # a.png is the mask of a.tif
        if _is_flat(root / photo):
            return []
    return [
        path
        for path in others
        if (_has_affix(path) and not _JPEG.search(path)) or _is_flat(root / path, size_of=root / photo)
    ]


def _is_flat(file: Path, size_of: Path | None = None) -> bool:
    """Whether it is made of areas of one value, as a painted mask is."""
    try:
        if size_of and sorted(read_size(file)) != sorted(read_size(size_of)):
            return False
        samples = read_picture(file).samples[::4]
    except ImageError:
        return False
    return samples.shape[1] > 1 and np.mean((samples[:, 1:] == samples[:, :-1]).all(axis=2)) >= FLAT_SHARE


def _has_affix(path: str) -> bool:
    return bool(_AFFIX.search(_stem(path)))


def _stem(path: str | PurePath) -> str:
    return folded(posixpath.splitext(str(path).replace("\\", "/").rpartition("/")[2])[0])
