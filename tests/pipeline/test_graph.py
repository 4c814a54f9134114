"""dvc.yaml against the code: a stage lists what it imports and the settings that its methods take."""

import ast
from functools import cache
from pathlib import Path

import pytest
import yaml

from matrec.methods import METHODS
from matrec.params import Params
from tests.support import ROOT

STAGES = {
    name: stage.get("do", stage)
    for name, stage in yaml.safe_load((ROOT / "dvc.yaml").read_bytes())["stages"].items()
}
FAMILY_STAGES = {
    "descriptors": ["histograms"],
    "s3c": ["sample", "learn", "encode"],
    "combined": ["combine"],
    "deep": ["train"],
    "frozen": ["backbone", "join"],
}
# Imported on behalf of other stages, or only to validate settings or to read a path given in Python.
INCIDENTAL = {
    "stages/common.py": ("matrec.data.", "matrec.steps.task"),
    "src/matrec/params.py": ("matrec.data.catalogue",),
    "src/matrec/core/images.py": ("matrec.core.decode",),
}


def file_of(module):
    stem = Path("src" if module.startswith("matrec") else "", *module.split("."))
    return next(
        (file for file in (stem.with_suffix(".py"), stem / "__init__.py") if (ROOT / file).exists()), None
    )


@cache
def imports_of(file):
    modules = []
    for node in ast.walk(ast.parse((ROOT / file).read_text())):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            modules += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    skipped = INCIDENTAL.get(file.as_posix(), ())
    ours = [
        name for name in modules if name.startswith(("matrec.", "stages.")) and not name.startswith(skipped)
    ]
    return set(filter(None, map(file_of, ours)))


def code_run_by(name):
    methods = [method for method in METHODS.values() if name in FAMILY_STAGES[method.family]]
    pending = {file_of(STAGES[name]["cmd"].split()[2])}
    pending |= {file_of(f"matrec.{method.estimator.split(':')[0]}") for method in methods}
    found = set()
    while pending:
        found |= pending
        pending = set().union(*map(imports_of, pending)) - found
    return found


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_depends_on_the_code_that_it_imports(name):
    declared = [Path(dep) for dep in STAGES[name]["deps"] if dep.startswith(("src/", "stages/"))]
    missing = [file for file in code_run_by(name) if not any(file.is_relative_to(dep) for dep in declared)]
    assert not missing
    assert all((ROOT / dep).exists() for dep in declared)


@pytest.mark.parametrize("name", METHODS)
def test_a_method_s_settings_are_params_of_its_stages(name):
    family = METHODS[name].family
    declared = STAGES[FAMILY_STAGES[family][-1]]["params"]
    assert {*METHODS[name].keys, f"variants.{family}"} <= set(declared)


def test_the_report_sees_every_setting_but_the_runtime():
    assert set(STAGES["report"]["params"]) == set(Params({}).plain()) - {"runtime"}
    assert not any("runtime" in key for stage in STAGES.values() for key in stage["params"])
