"""What a report tells of its run: the settings, the provenance, and the command that trains each row."""

import json
from typing import Any

from matrec import __version__
from matrec.params import Params, Row, optional_path
from matrec.plan.job import Job, upstream
from matrec.plan.recipe import Recipe


def run_settings(params: Params, keys: set[str]) -> dict[str, Any]:
    """These entries of params.yaml, less their paths: metrics/ is committed, and names no one's folders."""
    settings = {key: value for key, value in params.plain().items() if key in keys - {"weights"}}
    settings.get("transfer", {}).pop("source", None)
    return settings


def row_settings(row: Row, recipe: Recipe) -> dict[str, Any]:
    parts = zip(row.parts, recipe.parts, strict=True)
    return recipe.portable_settings() | {part.name: row_settings(part, its) for part, its in parts}


def provenance(recipes: dict[str, Recipe], jobs: list[Job]) -> dict[str, Any]:
    """What was used to reach the results, beside the settings."""
    libraries: dict[str, str] = {}
    code: dict[str, str] = {}
    for job in upstream(jobs):
        assert job.code
        code[job.step], libraries = job.code.source, libraries | job.code.libraries
    weights = {}
    for name, whole in recipes.items():
        for recipe in (whole, *whole.parts):
            code[recipe.estimator.partition(":")[2]] = recipe.code.source
            libraries |= recipe.code.libraries
        if files := {key: value for part in (whole, *whole.parts) for key, value in part.files.items()}:
            weights[name] = files
    return {
        "matrec": __version__,
        "libraries": dict(sorted(libraries.items())),
        "weights": weights,
        "code": code,
    }


def train_command(params: Params, row: Row, keys: set[str]) -> list[str]:
    """The words that train a row on all the images, with the run's values of `keys`."""
    general, words = params.general, ["matrec", "train"]
    if source := optional_path(general.source):
        words.append(str(source.absolute()))
    if general.dataset != "folder":
        words += ["--dataset", general.dataset]
    if masks := optional_path(general.masks):
        words += ["--masks", str(masks.absolute())]
    variants = (f"variants.{part.method.family}.{part.name}" for part in row.with_parts())
    prefixes = tuple(f"{key}." for key in (*keys, *variants))
    for key, value in params.changes().items():
        if f"{key}.".startswith(prefixes):
            words += ["--set", f"{key}={value if isinstance(value, str) else json.dumps(value)}"]
    return [*words, "--method", row.name, "--out", "model.matrec"]
