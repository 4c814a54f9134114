"""How a method is declared: by name, beside its settings, without importing its estimator."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any


@dataclass(frozen=True)
class Method:
    family: str  # its list under `methods` in params.yaml, which decides the stages that run it
    estimator: str  # module:Class
    keys: tuple[str, ...] = ()  # the entries of params.yaml that it takes; later ones win
    fixed: Mapping[str, Any] = field(default_factory=dict)  # settings that the name implies
    learns: bool = True  # False if its features do not depend on the training images
    transfer: bool = False  # learns on the `transfer` images in place of the training images

    def estimator_class(self) -> Any:
        return resolve_name(self.estimator)


METHODS: dict[str, Method] = {}


def declare(name: str, family: str, estimator: str, *keys: str, **options: Any) -> None:
    """Register a method. The arguments are those of `Method`; `estimator` lies inside matrec."""
    METHODS[name] = Method(family, f"matrec.{estimator}", keys, **options)
