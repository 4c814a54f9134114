import csv
import io
import subprocess
import sys
from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest

from matrec import LBP, MatrecError, use_runtime
from matrec.commands.predict import predict
from matrec.model import reading
from tests.model.support import small_model
from tests.support import CLASSES, save_image, texture, write_photos

LIGHT = """
from dataclasses import dataclass
import numpy as np
from matrec.core.storage import Storable

@dataclass
class Light(Storable):
    width: int

    def transform(self, images):
        return np.ones((len(images), self.width), np.float32)
"""


@pytest.fixture(scope="module")
def model():
    return small_model(LBP())


def read_rows(file):
    return list(csv.DictReader(io.StringIO(file.read_bytes().decode(), newline="")))


def test_bad_photos_get_a_row_that_says_why_and_the_rest_their_labels(model, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "BATCH_BYTES", 3 * 64 * 64 * 3)
    photos, out = write_photos(tmp_path / "new", count=3, first_seed=50), tmp_path / "out.csv"
    predict(model, [photos], out)
    sound = read_rows(out)
    (photos / "grain/50-cut.png").write_bytes((photos / "grain/50.png").read_bytes()[:200])
    for name in "abcde":
        save_image(photos / f"stripes/{name}.png", texture("grain", 0)[:2, :2])
    with pytest.raises(MatrecError, match=r"(?s)6 of 15 photos.*50-cut\.png.*e\.png"):
        predict(model, [photos], out)
    rows = read_rows(out)
    assert [row for row in rows if row["probability"]] == sound
    errors = [row["label"] for row in rows if not row["probability"]]
    assert len(errors) == 6
    assert errors[0].startswith("error: ") and "damaged" in errors[0]
    assert "pixels" in errors[-1]
    with pytest.raises(MatrecError, match=r"a\.png"):
        model.predict([photos / "grain/50.png", photos / "stripes/a.png"])


def test_a_photo_below_the_least_side_is_named(model):
    with pytest.raises(MatrecError, match="photo 1: it is too small: 64 x 7"):
        replace(model, least_side=8).predict([texture("grain", 0), texture("grain", 0)[:7]])


def test_a_fault_of_the_method_is_not_blamed_on_the_photos(model, photo_folder, tmp_path):
    with pytest.raises(MatrecError, match=r"^radius"):
        predict(replace(model, extractor=LBP(radius=-1)), [photo_folder], tmp_path / "out.csv")
    assert not (tmp_path / "out.csv").exists()


def test_details_explain_each_label(model, tmp_path):
    board = (255 * (np.indices((64, 64)) // 8).sum(0) % 510).astype(np.uint8)[..., None].repeat(3, 2)
    files = [tmp_path / "board.png", tmp_path / "a\r,b.png"]
    for file, image in zip(files, [board, texture("stripes", 70)], strict=True):
        save_image(file, image)
    for stored, given, reason in (0.4, None, ""), (1.0, None, "unsure"), (1.0, 0, ""):
        predict(replace(model, threshold=stored), files, tmp_path / "out.csv", given, details=True)
        strange, known = read_rows(tmp_path / "out.csv")
        assert (strange["label"], strange["reason"]) == ("unknown", "unfamiliar")
        assert (known["label"], known["reason"]) == ("unknown" if reason else "stripes", reason)
    expected = model.predict_proba(files)[1]
    np.testing.assert_allclose([float(known[f"p_{name}"]) for name in CLASSES], expected, atol=1e-4)
    assert [known["runner_up"], known["best"]] == [CLASSES[index] for index in expected.argsort()[1:]]
    assert float(known["familiarity"]) == pytest.approx(model.familiarity(files)[1], abs=1e-4)
    assert known["path"] == str(files[1])


def test_photos_are_read_only_a_batch_ahead(model):
    read = []
    photos = (read.append(number) or texture("grain", 0, 16) for number in range(10**6))
    with use_runtime(workers=2):
        next(batches := model.batches(photos))
        batches.close()
    assert len(read) < 2 * reading.BATCH


def test_a_table_names_the_photos_and_a_missing_one_gets_its_row(model, tmp_path):
    write_photos(tmp_path / "new", count=1, first_seed=50)
    (tmp_path / "new/list.csv").write_text("path\nstripes/50.png\ngone.png\nblobs/50.png\n")
    with pytest.raises(MatrecError, match="1 of 3"):
        predict(model, [tmp_path / "new/list.csv"], tmp_path / "out.csv")
    labels = [row["label"].partition(":")[0] for row in read_rows(tmp_path / "out.csv")]
    assert labels == ["stripes", "error", "blobs"]


def test_the_command_imports_nothing_heavy_for_light_parts(model, photo_folder, tmp_path, monkeypatch):
    (tmp_path / "light.py").write_text(LIGHT)
    monkeypatch.syspath_prepend(tmp_path)
    extractor = import_module("light").Light(model.classifier.n_features_in_)
    replace(model, extractor=extractor, classifier=model.classifier.deployed()).save(tmp_path / "model")
    heavy = "torch", "sklearn", "scipy", "pandas", "numba", "joblib", "matplotlib", "onnx"
    code = f"import sys; sys.modules |= dict.fromkeys({heavy}); from matrec.cli import main; main()"
    words = [sys.executable, "-c", code, "predict", "model", photo_folder / "grain/0.png"]
    said = subprocess.check_output([*words, "--trust", "light:Light"], cwd=tmp_path, text=True)
    assert said.splitlines()[1].split(",")[1] in CLASSES
