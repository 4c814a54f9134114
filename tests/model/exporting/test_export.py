import json
import subprocess
import sys
import tarfile
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.deploy import bare_script
from matrec import LBP, MatrecError, load_model
from matrec.commands.export import export
from matrec.model.exporting import head
from matrec.model.exporting.export import open_session
from tests.model.support import RELEASED, small_model
from tests.support import CLASSES, save_image, texture


def released(name, folder):
    with tarfile.open(RELEASED) as archive:
        archive.extract(f"{name}.matrec", folder, filter="data")
    return load_model(folder / f"{name}.matrec")


@pytest.mark.parametrize("name", ["frozen-tiles-knn", "multer"])
def test_the_file_answers_as_the_model_does(name, tmp_path):
    model = replace(released(name, tmp_path), threshold=0.25)
    export(model, file := tmp_path / "model.onnx")
    assert b"site-packages" not in file.read_bytes()
    session, photos = open_session(str(file)), np.stack([texture(kind, 90, 80)[:70] for kind in CLASSES])
    probabilities, familiarity = session.run(["probabilities", "familiarity"], {"image": photos})
    np.testing.assert_allclose(probabilities, model.predict_proba(photos), atol=0.03)
    np.testing.assert_allclose(familiarity, model.familiarity(photos), rtol=0.2)
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == list(CLASSES)
    save_image(tmp_path / "photo.png", photos[0])
    script = f"import sys; sys.modules['torch'] = sys.modules['matrec'] = None\n{bare_script()}"
    said = subprocess.check_output([sys.executable, "-c", script, file, tmp_path / "photo.png"], text=True)
    assert said.split()[0] == model.predict(photos)[0]


def test_a_graph_that_differs_is_not_written(tmp_path, monkeypatch):
    monkeypatch.setattr(head, "probabilities", lambda *given, right=head.probabilities: 1.0 - right(*given))
    with pytest.raises(MatrecError, match="does not match"):
        export(released("frozen", tmp_path), tmp_path / "model.onnx")
    assert not (tmp_path / "model.onnx").exists()


def test_a_descriptor_is_refused_with_the_alternatives(tmp_path):
    with pytest.raises(MatrecError, match=r"LBP has no ONNX form.*matrec predict.*frozen"):
        export(small_model(LBP(), count=3), tmp_path / "model.onnx")
