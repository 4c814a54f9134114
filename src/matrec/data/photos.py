"""What a reader finds in a source, before any pixel is decoded."""

from dataclasses import dataclass, field
from pathlib import Path

# The names of given sets, as folders or in a CSV's split column.
ROLES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validate", "validation"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}


@dataclass(frozen=True)
class Photo:
    path: str  # relative to the source, with forward slashes
    label: str = ""
    group: str = ""  # its specimen, if known
    roles: tuple[str, ...] = ()  # in each split that the source gives: train, val, test or ""
    mask: str = ""  # where its mask would be, relative to the source


@dataclass
class Listing:
    root: Path  # the folder that paths are relative to
    layout: str
    photos: list[Photo] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # each names a file or class, the cause and the remedy
    ignored: list[str] = field(default_factory=list)  # files that are not used
    seconds: float = 0.0  # of one core, to read and crop the average photo
