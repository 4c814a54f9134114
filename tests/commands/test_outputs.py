import os
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest

from matrec.commands.evaluate import evaluate
from matrec.commands.outputs import check_output
from matrec.core import storage
from matrec.core.errors import MatrecError
from matrec.params import Params

KINDS = ["model", "predictions", "features", "onnx"]


@pytest.fixture
def files(tmp_path):
    """An output of each kind, under the name of its kind, and a user's files that resemble them."""
    storage.save({"weights": np.ones(3)}, tmp_path / "model")
    (tmp_path / "predictions").write_text("path,label,probability\na.png,oak,0.9\n")
    with (tmp_path / "features").open("wb") as file:
        np.savez(file, features=[[1]], paths=["a"], labels=["b"])
    for name, producer in [("onnx", "matrec"), ("other.onnx", "pytorch")]:
        onnx.save(onnx.ModelProto(ir_version=10, producer_name=producer), tmp_path / name)
    np.savez(tmp_path / "mine.npz", features=[[1]])
    (tmp_path / "checked.csv").write_text("path,label,probability,checked\na.png,oak,0.9,yes\n")
    (tmp_path / "params.yaml").write_text("seed: 1\n")
    with zipfile.ZipFile(tmp_path / "thesis.docx", "w") as thesis:
        thesis.writestr("word/document.xml", "")
    return list(tmp_path.iterdir())


@pytest.mark.parametrize("kind", KINDS)
def test_only_an_output_of_the_same_kind_is_replaced(files, kind):
    for file in files:
        if file.name == kind:
            check_output(file, kind=kind)
        else:
            with pytest.raises(MatrecError, match=f"(?s)not matrec's own {kind}.*{file.name}"):
                check_output(file, kind=kind)


def test_inputs_and_devices_are_never_replaced(files, tmp_path):
    os.link(tmp_path / "predictions", tmp_path / "same")
    with pytest.raises(MatrecError, match="replace an input"):
        check_output(tmp_path / "same", tmp_path / "predictions", kind="predictions")
    with pytest.raises(MatrecError, match="a device"):
        check_output(Path(os.devnull), kind="predictions")


def test_a_report_replaces_an_earlier_one_and_no_file_of_the_users(photo_folder, tmp_path):
    settings = {"dataset": "folder", "source": str(photo_folder), "splits": {"specimen": "none", "folds": 2}}
    (tmp_path / "notes.txt").write_text("mine")
    evaluate(Params(settings).selecting(["lbp-u2"]), report := tmp_path)
    check_output(report, kind="report")
    names = [file.relative_to(report) for file in report.rglob("*.*") if file.name != "notes.txt"]
    for number, name in enumerate(names):
        file = tmp_path / f"other{number}" / name
        file.parent.mkdir(parents=True)
        file.write_text("mine")
        with pytest.raises(MatrecError, match=name.name):
            check_output(tmp_path / f"other{number}", kind="report")
    (report / "results.csv").write_text("sample,strength\n")
    with pytest.raises(MatrecError, match=r"results\.csv"):
        check_output(report, kind="report")
