"""Imports point one way."""

from graphlib import TopologicalSorter

from matrec.plan.code import _read
from tests.support import ROOT

LAYERS = """core data splits patches classify descriptors s3c deep maps model report
methods params plan steps commands cli"""
MODULES = {
    ".".join(file.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__"): file
    for file in (ROOT / "src/matrec").rglob("*.py")
    if file.stem != "__main__"
}
IMPORTS = {
    name: {
        f"{origin}.{member}" if f"{origin}.{member}" in MODULES else origin
        for origin, member in _read(file)["imports"]
        if origin.startswith("matrec")
    }
    - {"matrec"}
    for name, file in MODULES.items()
}


def test_no_package_reaches_up():
    rank = {name: LAYERS.split().index(name.split(".")[1]) for name in MODULES if name != "matrec"}
    assert not [(name, other) for name in rank for other in IMPORTS[name] if rank[other] > rank[name]]


def test_no_modules_import_in_a_circle():
    assert len(list(TopologicalSorter(IMPORTS).static_order())) == len(MODULES)
