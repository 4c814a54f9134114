import sys

import pytest

from matrec.cli import main


@pytest.fixture
def matrec(capsys, monkeypatch, tmp_path):
    """Runs the command in this process. Gives its output, or with `fails` its message."""
    monkeypatch.chdir(tmp_path)

    def run(*words, fails=False):
        if words[0] in ("evaluate", "train"):  # the search for look-alikes needs pretrained weights
            words = *words, "--set", "splits.specimen=none"
        monkeypatch.setattr(sys, "argv", ["matrec", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        assert bool(stop.value.code) == fails, (stop.value.code, err)
        return f"{stop.value.code} {out} {err}" if fails else out

    return run


@pytest.fixture
def model(matrec, photo_folder):
    matrec("train", photo_folder, "--method", "lbp-u2", "--out", "model")
    return "model"
