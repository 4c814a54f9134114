"""What a step is given."""

from dataclasses import dataclass
from pathlib import Path

KEY_FILE = "key"  # in each output: what it is known by
SPLITS_FILE = "splits.json"
RESULT_FILE = "result.safetensors"

Seconds = dict[str, float]  # "read" and "encode" for one photo, "fit" for all splits, "label <classifier>"


@dataclass(frozen=True)
class Inputs:
    paths: dict[str, Path]  # the output of each of the job's inputs
    hashes: dict[str, str]  # and what it is known by
    key: str  # of the job with these inputs

    def __getitem__(self, name: str) -> Path:
        return self.paths[name]
