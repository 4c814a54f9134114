"""Training and test indices, and the file that carries them between stages."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from matrec.core.files import atomic


class Split(NamedTuple):
    """Sorted indices of photos in a store."""

    train: np.ndarray
    test: np.ndarray


@dataclass(frozen=True, eq=False)
class Splits:
    """The splits that every method in one table shares.

    Attributes
    ----------
    splits : list of Split
    protocol : str
        A sentence that says how they were drawn.
    groups : ndarray of shape (photos,), int
        What inner validation keeps together: specimens, merged with duplicates.
    """

    splits: list[Split]
    protocol: str
    groups: np.ndarray

    def save(self, path: Path) -> None:
        """Write a JSON file, the same bytes for the same splits."""
        content = {
            "protocol": self.protocol,
            "splits": [{"train": train.tolist(), "test": test.tolist()} for train, test in self.splits],
            "groups": self.groups.tolist(),
        }
        with atomic(Path(path)) as partial:
            partial.write_text(json.dumps(content, separators=(",", ":")), encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a file written by `save`."""
        content = json.loads(Path(path).read_text(encoding="utf-8"))
        splits = [Split(np.array(split["train"]), np.array(split["test"])) for split in content["splits"]]
        return cls(splits, content["protocol"], np.array(content["groups"]))
