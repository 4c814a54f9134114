import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from matrec.params import load_params
from tests.support import ROOT

ENVIRONMENT = {
    "PYTHONPATH": "src",
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    **{f"GIT_{role}_{key}": "test" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")},
}


class Project:
    """A checkout of matrec, driven through the real git and dvc."""

    def __init__(self, path):
        self.path = path

    def run(self, *command, check=True, **variables):
        done = subprocess.run(
            command,
            cwd=self.path,
            env=os.environ | ENVIRONMENT | variables,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        assert (done.returncode == 0) == check, done.stdout
        return done.stdout

    def stages_run(self, *arguments):
        """Those other than `plan`, which always runs."""
        return set(re.findall(r"Running stage '(.+)'", self.run("dvc", *arguments))) - {"plan"}

    def commit(self):
        self.run("git", "add", "-A")
        self.run("git", "commit", "-qm", "Run")

    def summary(self):
        return json.loads((self.path / "metrics/summary.json").read_text())

    def edit(self, file, old, new):
        text = (self.path / file).read_text()
        assert old in text
        (self.path / file).write_text(text.replace(old, new))

    def copy(self, path):
        return Project(shutil.copytree(self.path, path))


@pytest.fixture(scope="session")
def reproduced(tmp_path_factory, tiny_params):
    """A small run on the virtual set, committed. Tests work on a copy."""
    project = Project(tmp_path_factory.mktemp("project"))
    for folder in ("src", "stages", "presets"):
        shutil.copytree(ROOT / folder, project.path / folder)
    (project.path / ".dvc").mkdir()
    for file in ("dvc.yaml", ".gitignore", ".dvcignore", ".dvc/config", ".dvc/.gitignore"):
        shutil.copy(ROOT / file, project.path / file)
    small = [
        "virtual={images: 3, size: 64}",
        "transfer={}",
        "splits.count=1",
        "classify.classifiers=[linear]",
    ]
    params = load_params(tiny_params, small).selecting(["lbp-u2", "s3c"])
    (project.path / "params.yaml").write_text(yaml.safe_dump(params.plain()))
    project.run("git", "init", "-qb", "main")
    project.run("dvc", "repro")
    project.commit()
    return project


@pytest.fixture
def project(reproduced, tmp_path):
    return reproduced.copy(tmp_path / "project")
