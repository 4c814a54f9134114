"""The data sets known by name: where each comes from and how it is split."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from matrec.core.errors import MatrecError, listing


@dataclass(frozen=True)
class Dataset:
    """One entry of the catalogue."""

    protocol: Literal["k-fold", "halves", "specimens", "official"]
    url: str | None = None
    checksum: str | None = None  # algorithm:hex digest
    size: tuple[int, int] | None = None  # its classes, and the most photos in one; 0 if that is not known
    names: str = ""  # pattern of its classes' names
    lacking: int = 0  # photos by which the whole set falls short of `size`
    synthetic: bool = False
    folds: int = 5  # k, when k-fold is asked for
    one_specimen: bool = False  # every image of a class shows the same physical sample
    lists: tuple[str, ...] = ()  # the lists in labels/ that make up an official training set
    scale_prefix: str = ""  # pattern of what tells the scaled copies of one photo apart


_KTH = "https://www.csc.kth.se/cvap/databases/kth-tips/"
_KTH2 = "aluminium_foil|brown_bread|corduroy|cork|cotton|cracker|lettuce_leaf|linen|white_bread|wood|wool"
_DTD = (
    "banded|blotchy|braided|bubbly|bumpy|chequered|cobwebbed|cracked|crosshatched|crystalline|dotted|fibrous"
    "|flecked|freckled|frilly|gauzy|grid|grooved|honeycombed|interlaced|knitted|lacelike|lined|marbled"
    "|matted|meshed|paisley|perforated|pitted|pleated|polka-dotted|porous|potholed|scaly|smeared|spiralled"
    "|sprinkled|stained|stratified|striped|studded|swirly|veined|waffled|woven|wrinkled|zigzagged"
)

DATASETS = {
    "virtual": Dataset("specimens", synthetic=True),
    "folder": Dataset("k-fold"),
    "fmd": Dataset(
        "halves",
        "https://people.csail.mit.edu/celiu/CVPR2010/FMD/FMD.zip",
        "sha256:254475ddb37bf0fe1383ff9ea61eb71042db33af1f9a9aa8747391a72135b8f8",
        (10, 100),
        "fabric|foliage|glass|leather|metal|paper|plastic|stone|water|wood",
        folds=10,
    ),
    "kth-tips": Dataset(
        "halves",
        _KTH + "kth_tips_col_200x200.tar",
        "md5:4f92fe540feb4f3c66938291e4516f6c",
        (10, 81),
        "aluminium_foil|brown_bread|corduroy|cotton|cracker|linen|orange_peel|sandpaper|sponge|styrofoam",
        one_specimen=True,
    ),
    "kth-tips2-a": Dataset(
        "specimens",
        _KTH + "kth-tips2-a_col_200x200.tar",
        "md5:911eb17220748fa36e6524aea71db7d7",
        (11, 432),
        _KTH2,
        lacking=144,
    ),
    "kth-tips2-b": Dataset(
        "specimens",
        _KTH + "kth-tips2-b_col_200x200.tar",
        "md5:00470a104a57f5a5be22cc8a0f234c4e",
        (11, 432),
        _KTH2,
    ),
    "curet": Dataset(
        "halves",
        "http://www.robots.ox.ac.uk/~vgg/research/texclass/data/curetcol.zip",
        size=(61, 92),
        names=r"(sample)?\d\d?",
        one_specimen=True,
    ),
    "mpi-vips": Dataset("k-fold"),
    "dtd": Dataset(
        "official",
        "https://www.robots.ox.ac.uk/~vgg/data/dtd/download/dtd-r1.0.1.tar.gz",
        "sha256:e42855a52a4950a3b59612834602aa253914755c95b0cff9ead6d07395f8e205",
        (47, 120),
        _DTD,
        lists=("train", "val"),
    ),
    "minc-2500": Dataset(
        "official",
        "http://opensurfaces.cs.cornell.edu/static/minc/minc-2500.tar.gz",
        "sha1:bcccbb3b1ab396ef540f024a5ba23eff54f7fe31",
        (23, 2500),
        "brick|carpet|ceramic|fabric|foliage|food|glass|hair|leather|metal|mirror|other|painted|paper|plastic"
        "|polishedstone|skin|sky|stone|tile|wallpaper|water|wood",
        lists=("train",),
    ),
    "gtos-mobile": Dataset("official", size=(31, 0), scale_prefix=r"^(256|384|512)[_-]?"),
}


def look_up(name: str) -> Dataset:
    """Return the entry for `name`, or say which names there are."""
    if name not in DATASETS:
        raise MatrecError(f"dataset={name!r} is unknown. Choose from: {', '.join(DATASETS)}.")
    return DATASETS[name]


def check_content(name: str, labels: Iterable[str]) -> None:
    """Refuse photos that cannot be the data set `name`, nor a part of it."""
    entry, counts = look_up(name), Counter(filter(None, labels))
    if not entry.size:
        return
    classes, most = entry.size
    faults = [f"it has {len(counts)} classes, not {classes}"] * (len(counts) > classes)
    for label, count in counts.items():
        if entry.names and not re.fullmatch(entry.names, label, re.IGNORECASE):
            faults.append(f"{name} has no class '{label}'")
        elif 0 < most < count:
            faults.append(f"'{label}' has {count} photos, not {most}")
    if faults:
        raise MatrecError(
            f"This source is not {name}. For your own photos, set dataset=folder. To download {name}, "
            f"leave the source out (in the pipeline, source=placeholder).{listing(faults, most=5)}"
        )


def is_subset(name: str, labels: Iterable[str]) -> bool:
    """Whether some of the data set's classes or photos are missing."""
    entry, counts = look_up(name), Counter(labels)
    classes, most = entry.size or (0, 0)
    return len(counts) < classes or counts.total() < classes * most - entry.lacking
