"""Write params.yaml anew from the settings in the code: python -m stages.defaults."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from matrec.core.descriptions import descriptions
from matrec.core.settings import SECTIONS
from matrec.methods import METHODS
from matrec.params import FAMILIES, GeneralSettings, Params

GENERAL = "dataset", "source", "masks", "weights", "patch", "seed", "device"
HEADINGS = {  # by package, in the order of the file
    "data": "Images (docs/data.md, docs/datasets.md)",
    "splits": "Splits (docs/splits.md)",
    "descriptors": "Hand-crafted descriptors (docs/descriptors.md)",
    "s3c": "S3C (docs/s3c.md)",
    "deep": "Deep methods (docs/deep.md)",
    "classify": "Classifiers (docs/classifiers.md)",
    "maps": "Material maps (docs/maps.md)",
    "params": "Other images to learn on, and models to save in artifacts/models/ (docs/pipeline.md)",
    "core": "How the work is run. It changes no result and reruns no stage (docs/scale.md)",
}


def default_text() -> str:
    return "\n".join(_lines(Params({}).plain())) + "\n"


def _lines(values: dict[str, Any]) -> Iterator[str]:
    yield from _entries({name: values[name] for name in GENERAL}, descriptions(GeneralSettings), "")
    yield "\n# The rows of the results table, by family."
    for family in FAMILIES:
        yield f"#   {family}: {', '.join(name for name in METHODS if METHODS[name].family == family)}"
    yield "# A variant is a row of your own, such as s3c-6: {method: s3c, patch: 6} (docs/pipeline.md)."
    yield "# Put no comment after a list: `dvc exp run -S` can then write a file that is not valid YAML."
    for name in ("methods", "variants"):
        yield from (f"{name}:", *_entries(values[name], {}, "  "))
    for package, heading in HEADINGS.items():
        yield f"\n# {heading}"
        for name, cls in SECTIONS.items():
            if cls.__module__.split(".")[1] == package:
                yield from (f"{name}:", *_entries(values[name], descriptions(cls), "  "))


def _entries(values: dict[str, Any], comments: dict[str, str], indent: str) -> Iterator[str]:
    for name, value in values.items():
        text = yaml.safe_dump([value], default_flow_style=True, width=1000).strip()[1:-1]
        line, comment = f"{indent}{name}: {text}", comments.get(name)
        if comment and isinstance(value, list | dict):
            yield from (f"{indent}# {comment}", line)
        else:
            yield f"{line}  # {comment}" if comment else line


if __name__ == "__main__":
    Path("params.yaml").write_text(default_text(), encoding="utf-8")
