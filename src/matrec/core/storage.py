"""Fitted objects in one safetensors file: arrays as they are, the structure as JSON in the header.

Nothing is pickled. A class of matrec is stored by its bare name, so it can move between modules. Any
other class is stored as `module:Class`, and is opened only for a caller who supplies it.
"""

import json
import re
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, is_dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from matrec.core.errors import MatrecError
from matrec.core.files import atomic
from matrec.core.settings import values_of

FORMAT_VERSION = 2

State = dict[str, Any]
Migration = Callable[[str, State, State], str]  # edits an old object's fields and fitted state, and names it


class Storable:
    """A dataclass or estimator that is saved as its fields and its fitted attributes (ending in `_`)."""

    def __getstate__(self) -> State:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}


def fitted_state(obj: Storable) -> State:
    return {name: value for name, value in sorted(obj.__getstate__().items()) if _is_fitted(name)}


def save(obj: Any, path: Path) -> None:
    """Write `obj` atomically. The same state always gives the same bytes."""
    arrays: dict[str, np.ndarray] = {}
    root = _pack(obj, arrays)
    header = json.dumps({"version": FORMAT_VERSION, "checksum": _checksum(root, arrays), "root": root})
    with atomic(path) as draft:
        draft.touch()
        mode = draft.stat().st_mode  # safetensors makes its files private, whatever the umask
        try:
            save_file(arrays, draft, metadata={"matrec": header})
        except SafetensorError as error:
            raise OSError(f"Cannot write {path}: {error}") from error
        draft.chmod(mode)


def load(path: Path, trusted: Iterable[type] = (), migrate: Migration | None = None) -> Any:
    """Read what `save` wrote. `trusted` are classes from outside matrec, and `migrate` reads version 1."""
    if not path.is_file():
        raise MatrecError(f"There is no file {path}.")
    try:
        with safe_open(path, framework="numpy") as file:
            header = json.loads(file.metadata()["matrec"])
            if header["version"] > FORMAT_VERSION:
                raise MatrecError(
                    f"{path} has format version {header['version']}, and this matrec reads up to "
                    f"{FORMAT_VERSION}. Upgrade matrec."
                )
            arrays = {name: file.get_tensor(name) for name in file.offset_keys()}
        if header["version"] == FORMAT_VERSION:
            migrate = None
            if header["checksum"] != _checksum(header["root"], arrays):
                raise ValueError("its checksum does not match")
        return _Reader(path, arrays, {_name_of(cls): cls for cls in trusted}, migrate).unpack(header["root"])
    except MatrecError:
        raise
    except ImportError as error:
        raise MatrecError(f"{path} needs a package that cannot be imported ({error}). Install it.") from error
    except (SafetensorError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise MatrecError(
            f"{path} is damaged, or was not saved by matrec ({error}). Copy or train it again."
        ) from error


def _is_fitted(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def _name_of(cls: type) -> str:
    return cls.__name__ if cls.__module__.startswith("matrec.") else f"{cls.__module__}:{cls.__qualname__}"


def _checksum(root: Any, arrays: dict[str, np.ndarray]) -> int:
    checksum = zlib.crc32(json.dumps(root).encode())
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].data, checksum)
    return checksum


def _pack(obj: Any, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(obj, np.generic):
        obj = obj.item()
    if obj is None or isinstance(obj, str | int | float):
        return obj
    if isinstance(obj, Path):
        return str(obj)
    if isinstance(obj, list):
        return [_pack(item, arrays) for item in obj]
    if isinstance(obj, tuple):
        return {"tuple": _pack(list(obj), arrays)}
    if isinstance(obj, dict):
        return {"dict": [_pack([key, value], arrays) for key, value in obj.items()]}
    if isinstance(obj, Storable):
        own_fields = is_dataclass(obj) and "__dataclass_fields__" in vars(type(obj))
        fields = values_of(obj) if own_fields else obj.get_params(deep=False)  # type: ignore[attr-defined]
        fitted = {name: value for name, value in fitted_state(obj).items() if name not in fields}
        return {
            "class": _name_of(type(obj)),
            "fields": _pack(fields, arrays),
            "fitted": _pack(fitted, arrays),
        }
    if isinstance(obj, np.ndarray) and obj.dtype.kind in "UO":
        return {"labels": _pack(obj.tolist(), arrays), "objects": obj.dtype.kind == "O"}
    if isinstance(obj, np.ndarray):
        kind, array = "array", obj
    elif hasattr(obj, "detach"):
        kind, array = "tensor", obj.detach().cpu().numpy()
    else:
        raise MatrecError(
            f"A {type(obj).__name__} cannot be saved, since nothing is pickled. Keep a method's settings and "
            "fitted attributes as numbers, text, arrays or tensors, or as lists and dicts of those."
        )
    arrays[name := str(len(arrays))] = np.asarray(array, order="C")
    return {kind: name}


@dataclass
class _Reader:
    path: Path
    arrays: dict[str, np.ndarray]
    trusted: dict[str, type]
    migrate: Migration | None

    def unpack(self, node: Any) -> Any:
        match node:
            case list():
                return [self.unpack(item) for item in node]
            case {"tuple": items}:
                return tuple(self.unpack(items))
            case {"dict": pairs}:
                return dict(self.unpack(pairs))
            case {"labels": labels, "objects": objects}:
                return np.array(labels, dtype=object if objects else str)
            case {"array": name}:
                return self.arrays.pop(name)
            case {"tensor": name}:
                return import_module("torch").from_numpy(self.arrays.pop(name))
            case {"class": name, "fields": fields, "fitted": fitted}:
                fields, fitted = self.unpack(fields), self.unpack(fitted)
                obj = self._class(self.migrate(name, fields, fitted) if self.migrate else name)(**fields)
                vars(obj).update({key: value for key, value in fitted.items() if _is_fitted(key)})
                return obj
            case _:
                return node

    def _class(self, name: str) -> type:
        if name in self.trusted:
            return self.trusted[name]
        if re.fullmatch(r"[\w.]+:[\w.]+", name):
            raise MatrecError(
                f"{self.path} uses {name}, which is not one of matrec's classes, and opening it would run "
                f"that module. If you trust it, say so: add `--trust {name}` to the command, or in Python "
                f'give `load_model(path, trust=["{name}"])`.'
            )
        if (cls := _find(name)) is None:
            raise MatrecError(f"{self.path} holds a {name!r}, not one of matrec's classes. Upgrade matrec.")
        return cls


def _find(name: str) -> type | None:
    classes = (getattr(import_module(module), name) for known, module in _subclasses() if known == name)
    return next((cls for cls in classes if issubclass(cls, Storable)), None)


@cache
def _subclasses() -> list[tuple[str, str]]:
    """The name and module of every class with a base, read from the source so that none is imported."""
    package = Path(__file__).parents[1]
    return [
        (name.decode(), ".".join(("matrec", *file.relative_to(package).with_suffix("").parts)))
        for file in sorted(package.rglob("*.py"))
        for name in re.findall(rb"\nclass (\w+)\(", file.read_bytes())
    ]
