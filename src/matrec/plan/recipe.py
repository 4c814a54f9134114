"""All that a method's features depend on, but for the photos."""

import json
import os
from dataclasses import dataclass, field
from importlib import import_module, metadata
from pathlib import Path
from typing import Any, Self

from matrec.core.methods import import_class
from matrec.core.settings import parse
from matrec.deep.sources import find_weights
from matrec.plan.code import Code, code_of
from matrec.plan.memo import Memo, content_hash, digest


@dataclass(frozen=True)
class Recipe:
    estimator: str  # module:Class
    settings: dict[str, Any]
    code: Code
    files: dict[str, str]  # the hash of each backbone's weights, and of any file that a setting names
    parts: list["Recipe"] = field(default_factory=list)  # of a concatenation

    @classmethod
    def of(cls, estimator: str, settings: dict[str, Any], download: bool = True) -> Self:
        """Without `download`, weights from the hub count by their name."""
        files = {}
        for name in backbones(settings):
            file = find_weights(name, settings["weights"]) or (download and _hub_file(name))
            files[name] = content_hash(file) if file else "hub"
        if not estimator.startswith("matrec."):
            named = {
                name: _paths_in(value) for name, value in settings.items() if name != "weights" or not files
            }
            files |= {name: digest(list(map(content_hash, paths))) for name, paths in named.items() if paths}
        plain = json.loads(json.dumps(settings, default=str))
        return cls(estimator, plain, code_of(estimator.partition(":")[0]), files)

    @classmethod
    def of_estimator(cls, estimator: Any) -> Self:
        return cls.of(reference(estimator), estimator.get_params(deep=False))

    def build(self, **changes: Any) -> Any:
        """The estimator, unfitted."""
        parts = {"extractors": [part.build() for part in self.parts]} if self.parts else {}
        return parse(import_class(self.estimator), self.settings | parts | changes)

    def portable_settings(self) -> dict[str, Any]:
        """Without the places of weights and other files, whose content `files` has."""
        places = {"weights", *self.files} if self.files else set()
        return {name: value for name, value in self.settings.items() if name not in places}

    def key(self) -> str:
        parts = [part.key() for part in self.parts]
        settings = self.settings | ({"weights": None} if backbones(self.settings) else {})
        return digest([self.estimator, settings, vars(self.code), self.files, parts])


def reference(estimator: Any) -> str:
    return f"{type(estimator).__module__}:{type(estimator).__name__}"


def backbones(settings: dict[str, Any]) -> list[str]:
    """The pretrained networks that a method with these settings reads."""
    if "weights" not in settings:
        return []
    return [settings["backbone"]] if "backbone" in settings else list(settings.get("backbones", []))


def _paths_in(value: Any) -> list[Path]:
    """The files and folders that a setting names, also inside lists and mappings."""
    if isinstance(value, dict | list | tuple):
        items = value.values() if isinstance(value, dict) else value
        return [path for item in items for path in _paths_in(item)]
    text = os.path.expanduser(value) if isinstance(value, str | Path) else ""  # noqa: PTH111
    return [Path(text)] if text.strip("./") and os.path.exists(text) else []  # noqa: PTH110 (never raises)


def _hub_file(name: str) -> Path:
    """The hub's file, fetched if need be. Asking timm takes seconds, so its answer is remembered."""
    with Memo("hub", metadata.version("timm")) as memo:
        if name not in memo.table or not _is_current(Path(memo.table[name])):
            # By name, since this is no part of the code of whoever asks for a recipe.
            memo.table[name] = str(import_module("matrec.deep.weights").weights_file(name, None))
        return Path(memo.table[name])


def _is_current(file: Path) -> bool:
    """The hub's cache keeps a file as snapshots/<commit>/<name>, and the current commit in refs/main."""
    main = file.parents[2] / "refs/main"
    return file.is_file() and main.is_file() and main.read_text() == file.parent.name
