"""Where the results of a run lie: a folder, a git revision or a DVC experiment."""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from matrec.core.errors import MatrecError, listing
from matrec.report.evidence import RUN_FILE

WORKSPACE = "workspace"

_MARKS = (RUN_FILE, "results.csv")  # a folder of results has one of these


@dataclass(frozen=True)
class Place:
    read: Callable[[str], bytes | None]  # a file by its path in the place; None if there is none
    is_project: bool  # with params.yaml, and the results in metrics/

    def result(self, name: str) -> bytes | None:
        return self.read(f"metrics/{name}" if self.is_project else name)


def find(name: str) -> Place | None:
    """The place that `name` stands for, if there is one."""
    if name in (WORKSPACE, ""):
        return _folder(_project())
    folder, commit = _folder(Path(name)), _commit(name)
    if folder and commit:
        raise MatrecError(
            f"{name} is both a folder of results and a git revision. Write ./{name} for the folder, or "
            f"{commit[:10]} for the revision."
        )
    if commit:
        return Place(lambda file: _git("cat-file", "blob", f"{commit}:./{file}"), is_project=True)
    return folder


def _folder(path: Path) -> Place | None:
    def read(name: str) -> bytes | None:
        return (path / name).read_bytes() if (path / name).is_file() else None

    for inner in (path, path / "metrics"):
        if any((inner / mark).is_file() for mark in _MARKS):
            return Place(read, is_project=inner != path)
    return None


def _commit(name: str) -> str | None:
    """A revision; else a branch that was fetched and never checked out; else an experiment."""
    if commit := _line("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}"):
        return commit
    listed = _line("for-each-ref", "--format=%(objectname) %(refname)", "refs/remotes", "refs/exps")
    branches, experiments = {}, {}
    for commit, reference in (line.split(" ", 1) for line in listed.splitlines()):
        _, kind, *parts = reference.split("/")
        if kind == "remotes" and "/".join(parts[1:]) == name:
            branches[reference] = commit
        elif kind == "exps" and parts[2:] == [name]:  # refs/exps/<baseline, cut in two>/<name>
            experiments[reference] = commit
    head = _line("rev-parse", "HEAD")
    here = f"refs/exps/{head[:2]}/{head[2:]}/{name}"
    found = branches or ({here: experiments[here]} if here in experiments else experiments)
    if len(set(found.values())) > 1:
        raise MatrecError(f"{name} could mean several runs. Give one of:{listing(found)}")
    return next(iter(found.values()), None)


def _project() -> Path:
    """The nearest folder with a pipeline, from here upwards."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / "dvc.yaml").is_file()), here)


def _line(*arguments: str) -> str:
    return (_git(*arguments) or b"").decode(errors="surrogateescape").strip()


def _git(*arguments: str) -> bytes | None:
    """The output, or None if git refuses or is not installed."""
    try:
        done = subprocess.run(["git", *arguments], cwd=_project(), capture_output=True, check=False)
    except FileNotFoundError:
        return None
    return None if done.returncode else done.stdout
