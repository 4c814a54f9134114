"""What a reader finds in a source, before any pixel is decoded."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Photo:
    path: str  # relative to the source, with forward slashes
    label: str = ""
    group: str = ""  # its specimen, if known
    roles: tuple[str, ...] = ()  # in each split that the source gives: train, val, test or ""
    mask: str = ""  # its mask, if it has one, relative to the source


@dataclass
class Listing:
    root: Path  # the folder that paths are relative to
    layout: str
    photos: list[Photo] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # each names a file or class, the cause and the remedy
    ignored: dict[str, str] = field(default_factory=dict)  # the files that are not used, and why
    remarks: list[str] = field(default_factory=list)  # sentences on what was decided for the user
    notes: dict[str, list[str]] = field(default_factory=dict)  # what reading left out, and of which photos
    seconds: float = 0.0  # of one core, to read and crop the average photo
