"""Reads model files of format version 1, which matrec 0.1 wrote."""

from collections.abc import Iterator
from typing import Any

from matrec.core.storage import State

# What version 1 implied, for fields and fitted attributes that came later.
IMPLIED_FIELDS: dict[str, State] = {
    name: {"precision": "half"} for name in ("FrozenFeatures", "BackboneFeatures")
}
IMPLIED_FITTED: dict[str, State] = {
    name: {"precision_": "half"} for name in ("BackboneFeatures", "FisherCNN")
} | {"KernelSVM": {"columns_": None}, "NearestNeighbours": {"columns_": None, "intercept_": 0.0}}


def from_version_1(name: str, fields: State, fitted: State) -> str:
    """Bring one object's state up to date, after that of its parts, and return its class's present name."""
    module, _, cls = name.partition(":")
    if not module.startswith("matrec."):
        return name
    if any(not matrix.any() for matrix in _matrices([fields, fitted])):  # version 1 has no checksum
        raise ValueError(f"weights of its {cls} are all zero")
    fields |= IMPLIED_FIELDS.get(cls, {})
    fitted |= IMPLIED_FITTED.get(cls, {})
    if cls == "Model":
        fields["classifier"] = fields["classifier"] or fields["extractor"].own_classifier()
        fields["levels"] = (0, white) if (white := fields.pop("white")) else None
        fields["crop"] |= {"reduce_jpeg": False} | ({"bit_depth": white.bit_length()} if white else {})
    if fields.get("stride") == "auto":
        fields["stride"] = "square"
    if "inference" in fields:  # any of the S3C estimators
        fields["int8"] = False
    if cls == "NoveltyDetector":
        del fields["seed"]
        fields |= {"signs_": None} | fitted | {"limit_": -fitted["limit_"]}
        fitted.clear()
        return "NearestDistance"
    return cls


def _matrices(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _matrices(item)
    elif sum(side > 1 for side in getattr(value, "shape", ())) > 1:
        yield value
