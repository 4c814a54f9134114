"""What the names of files, folders and classes say."""

import re
import unicodedata
from functools import lru_cache

# The names of given sets, as folders or in a table's split column.
ROLES = {
    **dict.fromkeys(["train", "training", "trainval"], "train"),
    **dict.fromkeys(["val", "valid", "validate", "validation"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}
TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".xlsx", ".xlsm", ".jsonl"})
IMAGE_WORDS = frozenset({"image", "images", "img", "imgs", "jpegimages"})
PHOTO_WORDS = IMAGE_WORDS | {"photos", "pictures", "pics"}  # which can also be a class


def folded(text: str) -> str:
    """One spelling for names that differ in case, spacing, Unicode form or a closing full stop."""
    return unicodedata.normalize("NFKC", tidied(text)).casefold().rstrip(".")


def tidied(text: str) -> str:
    """With composed accents (macOS decomposes them), single spaces, and no invisible marks."""
    return unicodedata.normalize("NFC", " ".join(re.sub("[\0\u200b\ufeff]", "", text).split()))


def words(name: str) -> list[str]:
    """`seg_train2` and `SegTrain` both give seg and train."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


@lru_cache(4096)
def role_of(name: str) -> str:
    """The set that a name such as `Train`, `seg_test` or `validationset` speaks of, or ""."""
    stems = (re.sub(r"(data)?(sets?)?$|images$", "", word, count=1) for word in words(name))
    roles = {ROLES[stem] for stem in stems if stem in ROLES}
    return "train" if roles == {"train", "val"} else roles.pop() if len(roles) == 1 else ""
