"""How a method is declared: by name, beside its settings, without importing its estimator."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from matrec.core.errors import MatrecError


@dataclass(frozen=True)
class Method:
    family: str  # its list under `methods` in params.yaml, which decides the stages that run it
    estimator: str  # module:Class
    keys: tuple[str, ...] = ()  # the entries of params.yaml that it takes; later ones win
    fixed: Mapping[str, Any] = field(default_factory=dict)  # settings that the name implies
    learns: bool = True  # False if its features do not depend on the training images
    supervised: bool = False  # True for a network, which learns from the labels and classifies by itself
    transfer: bool = False  # learns on the `transfer` images in place of the training images

    def estimator_class(self) -> Any:
        return import_class(self.estimator)


METHODS: dict[str, Method] = {}


def declare(name: str, family: str, estimator: str, *keys: str, **options: Any) -> None:
    """Register a method. The arguments are those of `Method`; `estimator` lies inside matrec."""
    METHODS[name] = Method(family, f"matrec.{estimator}", keys, supervised="train" in keys, **options)


def import_class(reference: str) -> Any:
    """The class `module:Class`. A user's module is looked for in the working directory too."""
    if reference.startswith("matrec."):
        return resolve_name(reference)
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        if isinstance(cls := resolve_name(reference), type):
            return cls
        cause = "it is no class"
    except (ImportError, AttributeError, ValueError) as error:
        cause = str(error)
    raise MatrecError(
        f"Cannot import {reference} ({cause}). Write it as module:Class, for a module that is installed or "
        "lies in the working directory."
    )
