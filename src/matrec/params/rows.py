"""The rows of a results table: methods, and the variants that a user names."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from matrec.core.errors import MatrecError
from matrec.core.methods import import_class
from matrec.methods import METHODS, Method
from matrec.params.sections import FAMILIES, mapping_at

CONCAT = Method("combined", "matrec.core.estimator:Concatenation")


@dataclass(frozen=True)
class Row:
    """A method, or a named variant of one, with all the settings of its estimator."""

    name: str
    method: Method
    settings: dict[str, Any]
    parts: tuple["Row", ...] = ()  # the rows that a `concat` joins

    def with_parts(self) -> list["Row"]:
        return [self, *(row for part in self.parts for row in part.with_parts())]

    def estimator(self) -> Any:
        parts = {"extractors": tuple(part.estimator() for part in self.parts)} if self.parts else {}
        return self.method.estimator_class()(**self.settings, **parts)


def known_method(name: object, variants: Iterable[str] = ()) -> Method:
    if not isinstance(name, str) or name not in METHODS:
        raise MatrecError(f"The method {name!r} is unknown. Choose from: {', '.join([*METHODS, *variants])}.")
    return METHODS[name]


def outside_method(reference: str, family: str) -> Method:
    from matrec.core.estimator import Extractor

    cls = import_class(reference)
    if not issubclass(cls, Extractor):
        raise MatrecError(f"{reference} must subclass matrec.core.estimator.Extractor, and define _encode.")
    if cls.supervised and cls.own_classifier is Extractor.own_classifier:
        raise MatrecError(
            f"{reference} is supervised, and has no own_classifier. Define that, or leave `supervised` "
            "false: `fit` is given the labels either way."
        )
    return Method(family, f"{cls.__module__}:{cls.__name__}", learns=cls.learns, supervised=cls.supervised)


def read_variants(families: dict[str, Any]) -> tuple[dict[str, dict[str, Any]], dict[str, str]]:
    """Each variant's settings, and its family."""
    variants, homes = {}, {}
    for family in families:
        if family not in FAMILIES:
            raise MatrecError(f"variants.{family} is no family. Choose from: {', '.join(FAMILIES)}.")
        for name in (named := mapping_at(families, family)):
            if name in METHODS or name in variants or not re.fullmatch(r"[a-z][a-z0-9-]*", str(name)):
                raise MatrecError(
                    f"Rename the variant {name!r}: use a-z, 0-9 and -, and no other row's name."
                )
            variants[name], homes[name] = mapping_at(named, name), family
            if ":" in str(kind := variants[name].get("method")):
                home = (
                    "descriptors" if family in ("s3c", "combined") else family
                )  # those have stages of their own
            else:
                home = (CONCAT if kind == "concat" else known_method(kind, ["concat", "module:Class"])).family
            if home != family:
                raise MatrecError(f"{name} is listed in variants.{family}. Move it to variants.{home}.")
    return variants, homes
