import pytest

from matrec.commands.workspace import workspace
from matrec.params import load_params
from matrec.plan.graph import Plan


@pytest.fixture
def planned(photo_folder, tiny_params, tmp_path, monkeypatch):
    """Gives a runner with an empty cache, and a function from settings to a plan of the test photos."""
    monkeypatch.setenv("MATREC_CACHE", str(tmp_path / "cache"))

    def plan(*assignments):
        return Plan(load_params(tiny_params, ["dataset=folder", f"source={photo_folder}", *assignments]), [])

    with workspace(plan().params) as space:
        yield space.runner, plan


@pytest.fixture
def calls(monkeypatch):
    """Records the arguments of a method's calls, and can make one of them fail."""

    def watch(owner, name, failing_call=0, error=None):
        original, seen = getattr(owner, name), []

        def counted(*arguments):
            seen.append(arguments)
            if len(seen) == failing_call:
                raise error
            return original(*arguments)

        monkeypatch.setattr(owner, name, counted)
        return seen

    return watch
