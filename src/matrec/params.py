"""Loads params.yaml, or any part of it, and validates it against each family's own typed settings."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from annotated_types import MinLen

import matrec.classify.settings
import matrec.core.runtime
import matrec.data.settings
import matrec.maps.settings
import matrec.splits.settings  # noqa: F401
from matrec.core.errors import MatrecError
from matrec.core.methods import import_class
from matrec.core.settings import (
    SECTIONS,
    Count,
    Fraction,
    OnDevice,
    Seeded,
    field_names,
    parse,
    section,
    settings,
    values_of,
)
from matrec.data.catalogue import DATASETS
from matrec.methods import METHODS, Method

PLACEHOLDER = "placeholder"  # stands for no path
CONCAT = Method("combined", "matrec.core.estimator:Concatenation")


@settings
class GeneralSettings(Seeded, OnDevice):
    dataset: str = "virtual"  # virtual (synthetic), folder, or a name from docs/datasets.md
    source: str = PLACEHOLDER  # the absolute path of your images, or of a copy of the data set
    masks: str = PLACEHOLDER  # a folder of label images, to learn and measure material maps
    weights: str = PLACEHOLDER  # a file or folder of pretrained weights, in place of the hub
    patch: Count = 12  # side of an S3C patch, in pixels


@section("transfer")
class TransferSettings:
    dataset: str = "none"  # the images that s3c-transfer learns on: a data set's name, or folder
    source: str = PLACEHOLDER  # a copy of it, or any folder of images, labelled or not


@section("export")
class ExportSettings:
    methods: tuple[str, ...] = ()  # the rows to save as models, such as [frozen]
    classifier: Literal["auto", "linear", "chi2", "rbf", "knn"] = "auto"  # auto: linear, or a network's own
    precision: Fraction = 0.0  # answer "unknown" where needed to be right this often; 0 always answers


@settings
class ConcatSettings:
    parts: Annotated[tuple[str, ...], MinLen(2)] = ()  # the methods or variants whose features are joined

    def check(self) -> None:
        if not self.parts:
            raise MatrecError("concat needs parts, as in {method: concat, parts: [s3c, kdes]}.")


@settings
class Selection:
    """The rows of the results table, in one list for each family."""

    descriptors: tuple[str, ...] = ("lbp-u2", "mlbp")
    s3c: tuple[str, ...] = ("s3c",)
    combined: tuple[str, ...] = ()
    deep: tuple[str, ...] = ("multer",)
    frozen: tuple[str, ...] = ()


FAMILIES = tuple(values_of(Selection()))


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


class Params:
    """All settings of a run: the given values, over the defaults. Building one validates it."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.given = dict(given)
        names = [*values_of(GeneralSettings()), "methods", "variants", *SECTIONS]
        if unknown := [key for key in given if key not in names]:
            raise MatrecError(f"{unknown[0]} is no setting. Choose from: {', '.join(names)}.")
        self.general = parse(
            GeneralSettings, {k: given[k] for k in values_of(GeneralSettings()) if k in given}
        )
        self.selection = parse(Selection, _mapping(given, "methods"), "methods.")
        self.sections = {
            name: parse(cls, _mapping(given, name), f"{name}.") for name, cls in SECTIONS.items()
        }
        self.variants, self.families = _read_variants(_mapping(given, "variants"))
        _check_dataset("dataset", self.general.dataset, ())
        _check_dataset("transfer.dataset", self["transfer"].dataset, ("none",))
        for family, selected in values_of(self.selection).items():
            for name in selected:
                if (home := self.row(name).method.family) != family:
                    raise MatrecError(f"{name} is listed in methods.{family}. Move it to methods.{home}.")
        for name in self.variants:
            self.row(name)
        for name in chain(*values_of(self.selection).values(), self["export"].methods):
            if self.row(name).method.transfer and self["transfer"].dataset == "none":
                raise MatrecError(
                    f"{name} learns on other images. Set transfer.dataset to a data set's name, "
                    "or to `folder` with transfer.source."
                )

    def __getitem__(self, section: str) -> Any:
        return self.sections[section]

    def rows(self) -> list[Row]:
        """The selected rows."""
        names = [name for selected in values_of(self.selection).values() for name in selected]
        if not names:
            raise MatrecError("No method is selected. List at least one under `methods`.")
        return [self.row(name) for name in dict.fromkeys(names)]

    def row(self, name: str, within: tuple[str, ...] = ()) -> Row:
        """The method or variant of that name, selected or not. It is a part of the rows `within`."""
        changes = dict(self.variants.get(name, {"method": name}))
        if (kind := changes.pop("method")) == "concat" and name in self.variants:
            return self._concatenation(name, changes, within)
        if ":" in kind and name in self.variants:
            method = _outside_method(kind, self.families[name])
            return Row(name, method, self._outside_settings(name, method, changes))
        method = _method(kind, self.variants)
        values: dict[str, Any] = {}
        for key in method.keys:
            section = self.sections.get(key, self.general)
            own = values_of(section) if key in SECTIONS else {key: getattr(section, key)}
            edits = {field: changes.pop(field) for field in own if field in changes}
            parsed = parse(type(section), own | edits, f"{name}: ")
            values |= {field: getattr(parsed, field) for field in own}
        if values.get("weights") == PLACEHOLDER:
            values["weights"] = None
        values |= method.fixed
        if changes:  # settings that only the estimator knows
            parsed = parse(method.estimator_class(), values | changes, f"{name}: ")
            values |= {field: getattr(parsed, field) for field in changes}
        return Row(name, method, values)

    def selecting(self, names: Iterable[str]) -> "Params":
        """The same settings, with these rows: methods, variants, or `module:Class` for the user's own."""
        plain, names = self.plain(), list(names)
        for number, name in enumerate(names):
            if ":" in name:
                names[number] = re.sub(r"[^a-z0-9]+", "-", f"my-{name.partition(':')[2].lower()}")
                plain["variants"]["descriptors"][names[number]] = {"method": name}
        named = Params(self.given | {"variants": plain["variants"]})
        rows = [named.row(name) for name in names]
        methods = {family: [row.name for row in rows if row.method.family == family] for family in FAMILIES}
        return Params(named.given | {"methods": methods})

    def with_crop(self, crop: dict[str, Any], masks: bool) -> "Params":
        return Params(self.given | {"crop": crop | {"masks": masks}})

    def plain(self) -> dict[str, Any]:
        """Every value, laid out as in params.yaml."""
        variants: dict[str, Any] = {family: {} for family in FAMILIES}
        for name, variant in self.variants.items():
            variants[self.families[name]][name] = variant
        sections = {name: values_of(section) for name, section in self.sections.items()}
        tree = values_of(self.general) | {"methods": values_of(self.selection), "variants": variants}
        return json.loads(json.dumps(tree | sections, default=str))  # tuples become lists

    def changes(self) -> dict[str, Any]:
        """The values that differ from their defaults, by dotted key."""
        defaults = flatten(Params({}).plain())
        return {key: value for key, value in flatten(self.plain()).items() if value != defaults.get(key)}

    def _concatenation(self, name: str, given: dict[str, Any], within: tuple[str, ...]) -> Row:
        names = parse(ConcatSettings, given, f"{name}: ").parts
        if name in within:
            raise MatrecError(f"{name} is a part of itself. Take it out of {within[-1]}'s parts.")
        parts = tuple(self.row(part, (*within, name)) for part in names)
        if unfit := [part.name for part in parts if part.method.supervised or part.method.transfer]:
            raise MatrecError(
                f"{name} cannot join {unfit[0]}, which learns from labels or from other images."
            )
        return Row(name, replace(CONCAT, learns=any(part.method.learns for part in parts)), {}, parts)

    def _outside_settings(self, name: str, method: Method, changes: dict[str, Any]) -> dict[str, Any]:
        """Every field of the user's class. It shares the run's seed, device and weights if it has them."""
        cls = method.estimator_class()
        shared = {"seed": self.general.seed, "device": self.general.device}
        shared |= {} if self.general.weights == PLACEHOLDER else {"weights": self.general.weights}
        inherited = {key: value for key, value in shared.items() if key in field_names(cls)}
        return values_of(parse(cls, inherited | changes, f"{name}: "))


def load_params(
    file: Path | None = None, assignments: Iterable[str] = (), preset: str | None = None
) -> Params:
    """The defaults, then a preset, then a YAML file, then assignments such as `learn.units=400`."""
    given: dict[str, Any] = {}
    for path in filter(None, [preset and preset_file(preset), file]):
        layer = _read_yaml(path.read_bytes(), str(path)) or {}
        if not isinstance(layer, dict):
            raise MatrecError(f"{path} must hold `key: value` lines, as params.yaml does.")
        given = _merged(given, layer)
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise MatrecError(f"Cannot read the setting '{assignment}'. Write it as key=value.")
        *parents, leaf = key.strip().split(".")
        node = given
        for parent in parents:
            node[parent] = _mapping(node, parent)
            node = node[parent]
        node[leaf] = text if _is_text(parents, leaf) else _read_yaml(text, assignment)
    return Params(given)


def preset_file(name: str) -> Path:
    """A wheel holds the presets inside the package, and a checkout at its top."""
    package = Path(__file__).parent
    folder = package / "presets" if (package / "presets").is_dir() else package.parents[1] / "presets"
    presets = {path.stem: path for path in sorted(folder.glob("*.yaml"))}
    if name not in presets:
        raise MatrecError(f"There is no preset {name!r}. Choose from: {', '.join(presets)}.")
    return presets[name]


def _merged(lower: Any, upper: Any) -> Any:
    if not isinstance(lower, dict) or not isinstance(upper, dict):
        return upper
    return lower | {key: _merged(lower.get(key), value) for key, value in upper.items()}


def optional_path(value: str) -> Path | None:
    return None if value == PLACEHOLDER else Path(value)


def flatten(tree: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings under dotted keys, as `--set` takes them."""
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat


def _is_text(parents: list[str], leaf: str) -> bool:
    """Whether a setting is a path or a pattern, which YAML must not reinterpret."""
    cls = SECTIONS.get(".".join(parents)) if parents else GeneralSettings
    return cls is not None and any(f.name == leaf and f.type is str for f in fields(cls))


def _read_yaml(text: bytes | str, origin: str) -> Any:
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise MatrecError(f"{origin} is not valid YAML: {error}") from None


def _mapping(parent: Mapping[str, Any], key: str) -> dict[str, Any]:
    value = {} if parent.get(key) is None else parent[key]
    if not isinstance(value, dict):
        raise MatrecError(f"{key} is a section, not a value. Set one of its keys, as in {key}.<key>=<value>.")
    return value


def _method(name: object, variants: Iterable[str] = ()) -> Method:
    if not isinstance(name, str) or name not in METHODS:
        raise MatrecError(f"The method {name!r} is unknown. Choose from: {', '.join([*METHODS, *variants])}.")
    return METHODS[name]


def _outside_method(reference: str, family: str) -> Method:
    from matrec.core.estimator import Extractor

    cls = import_class(reference)
    if not issubclass(cls, Extractor):
        raise MatrecError(f"{reference} must subclass matrec.core.estimator.Extractor, and define _encode.")
    return Method(family, f"{cls.__module__}:{cls.__name__}", learns=cls.learns, supervised=cls.supervised)


def _read_variants(families: dict[str, Any]) -> tuple[dict[str, dict[str, Any]], dict[str, str]]:
    """Each variant's settings, and its family."""
    variants, homes = {}, {}
    for family in families:
        if family not in FAMILIES:
            raise MatrecError(f"variants.{family} is no family. Choose from: {', '.join(FAMILIES)}.")
        for name in (named := _mapping(families, family)):
            if name in METHODS or name in variants or not re.fullmatch(r"[a-z][a-z0-9-]*", str(name)):
                raise MatrecError(
                    f"Rename the variant {name!r}: use a-z, 0-9 and -, and no other row's name."
                )
            variants[name], homes[name] = _mapping(named, name), family
            if ":" in str(kind := variants[name].get("method")):
                home = (
                    "descriptors" if family in ("s3c", "combined") else family
                )  # those have stages of their own
            else:
                home = (CONCAT if kind == "concat" else _method(kind, ["concat", "module:Class"])).family
            if home != family:
                raise MatrecError(f"{name} is listed in variants.{family}. Move it to variants.{home}.")
    return variants, homes


def _check_dataset(key: str, name: str, others: tuple[str, ...]) -> None:
    if name not in (*DATASETS, *others):
        raise MatrecError(f"{key}={name!r} is unknown. Choose from: {', '.join([*DATASETS, *others])}.")
