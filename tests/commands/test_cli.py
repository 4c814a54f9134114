import csv
import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from matrec import LBP, load_model
from matrec.params import load_params
from matrec.plan.graph import Plan
from matrec.steps import encode, extract
from tests.support import CLASSES, save_image, texture, write_photos


def read_rows(text):
    return list(csv.DictReader(text.removeprefix("\ufeff").splitlines()))


def test_a_name_that_the_terminal_cannot_show_is_escaped(photo_folder, tmp_path):
    photos = shutil.copytree(photo_folder, tmp_path / "photos")
    next(photos.iterdir()).rename(photos / "木")
    command = [sys.executable, "-m", "matrec", "inspect", photos]
    assert b"\\u6728" in subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})


def test_help_imports_nothing_heavy():
    code = "import sys, matrec.cli; assert not {'numpy', 'torch', 'pydantic', 'dvc'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_descriptors_run_without_torch(photo_folder, tmp_path):
    code = (
        "import sys, atexit; from matrec.cli import main;"
        "atexit.register(lambda: print('torch' in sys.modules, 'dvc' in sys.modules)); main()"
    )
    words = [
        "evaluate",
        photo_folder,
        "--method",
        "lbp-u2",
        "--set",
        "splits.specimen=none",
        "--out",
        tmp_path,
    ]
    done = subprocess.run([sys.executable, "-c", code, *words], check=True, capture_output=True, text=True)
    assert done.stdout.endswith("False False\n")
    assert "\r" not in done.stderr  # no progress bars off a terminal


def test_inspect_lists_a_bad_file_and_fails(matrec, photo_folder, tmp_path):
    assert "Photos: 30" in matrec("inspect", photo_folder)
    shutil.copytree(photo_folder, tmp_path / "photos")
    (tmp_path / "photos/grain/cut.jpg").write_bytes(b"\xff\xd8\xff")
    assert "grain/cut.jpg" in matrec("inspect", "photos", fails=True)


def test_evaluate_caches_features_and_ignores_workers(
    matrec, photo_folder, tiny_params, tmp_path, monkeypatch
):
    def predictions(*words):
        matrec(
            "evaluate", photo_folder, "--method", "s3c", "--method", "color", "--params", tiny_params, *words
        )
        return (tmp_path / "out/predictions.csv").read_text()

    first = predictions("--out", "out")
    scores = json.loads((tmp_path / "out/summary.json").read_text())["folder"]
    assert set(scores["s3c"]) == {"linear", "chi2", "rbf", "knn"}
    assert scores["s3c"]["linear"] > 90
    assert (tmp_path / "out/report.html").stat().st_size > 10_000
    with monkeypatch.context() as patch:
        for step in (encode, extract):
            patch.setattr(step, "run", None)
        assert predictions("--out", "out") == first
    monkeypatch.setenv("MATREC_CACHE", str(tmp_path / "empty"))
    assert predictions("--out", "out", "--set", "runtime={workers: 3, memory_mb: 1}") == first


def test_train_predict_and_score(matrec, model, tmp_path):
    new = write_photos(tmp_path / "new", count=2, first_seed=50)
    rows = read_rows(matrec("predict", model, "new"))
    assert list(rows[0]) == ["path", "label", "probability"]
    assert [(row["path"], row["label"]) for row in rows] == [
        (f"new/{kind}/{seed}.png", kind) for kind in CLASSES for seed in (50, 51)
    ]
    expected = load_model(model).predict_proba([tmp_path / row["path"] for row in rows]).max(axis=1)
    np.testing.assert_allclose([float(row["probability"]) for row in rows], expected, atol=1e-4)
    save_image(new / "blobs/wrong.png", texture("grain", 60))
    assert "6 of 7 photos" in matrec("score", model, "new")


@pytest.mark.parametrize("held_out", ["test", "val"])
def test_a_source_s_test_photos_are_never_trained_on(matrec, tmp_path, held_out):
    write_photos(tmp_path / "photos/train", count=5)
    write_photos(tmp_path / "photos" / held_out, count=2, first_seed=50)
    assert "on 15 photos" in matrec("train", "photos", "--method", "mlbp", "--out", "model")
    assert "of 6 test photos" in matrec("score", "model", "photos")


def test_a_photo_s_label_does_not_depend_on_the_others(matrec, model, tmp_path):
    save_image(tmp_path / "new/dark.png", texture("blobs", 70).astype(np.uint16) * 3)
    save_image(tmp_path / "new/light.png", texture("blobs", 71).astype(np.uint16) * 250)
    assert read_rows(matrec("predict", model, "new"))[:1] == read_rows(
        matrec("predict", model, "new/dark.png")
    )


def test_a_threshold_marks_an_unfamiliar_photo(matrec, model, tmp_path):
    board = np.kron(np.indices((8, 8)).sum(0) % 2, np.ones((8, 8)))[..., None].repeat(3, 2)
    save_image(tmp_path / "board.png", (255 * board).astype(np.uint8))
    save_image(tmp_path / "known.png", texture("stripes", 70))
    rows = read_rows(matrec("predict", model, "board.png", "known.png", "--threshold", "0.4"))
    assert [row["label"] for row in rows] == ["unknown", "stripes"]


def test_extract_gives_the_estimator_s_features(matrec, model, photo_folder):
    matrec("extract", photo_folder, "--method", "lbp-u2", "--out", "a.npz")
    matrec("extract", photo_folder / "grain", "--model", model, "--out", "b.npz")
    with np.load("a.npz") as labelled, np.load("b.npz") as unlabelled:
        expected = LBP().transform([photo_folder / path for path in labelled["paths"]])
        np.testing.assert_array_equal(labelled["features"], expected)
        np.testing.assert_array_equal(unlabelled["features"], expected[labelled["labels"] == "grain"])


def test_names_stay_text_in_a_spreadsheet(matrec, tmp_path):
    write_photos(tmp_path / "photos", count=5, names=("=1+1", "NA", "grès"))
    matrec("train", "photos", "--method", "lbp-u2", "--out", "model")
    matrec("predict", "model", "photos", "--out", "labels.csv")
    assert {row["label"] for row in read_rows((tmp_path / "labels.csv").read_text())} == {
        "'=1+1",
        "NA",
        "grès",
    }


def test_the_report_s_command_trains_with_the_same_settings(matrec, tmp_path):
    photos = write_photos(tmp_path / "it's $here", count=5)
    variant = "variants.descriptors.wide={method: lbp-u2, radius: 2}"
    params = load_params(None, ["dataset=folder", f"source={photos}", variant, "crop.region=[0, 0, 1, 0.5]"])
    command = Plan(params, rows := [params.row("wide")]).report(rows).settings["commands"]["wide"]
    matrec(*command[1:], "--classifier", "chi2")
    model = load_model("model.matrec")
    assert (model.extractor.radius, model.classifier.kernel, model.crop["region"][3]) == (2, "chi2", 0.5)


def test_mistakes_end_in_a_message_and_change_nothing(matrec, model, photo_folder, tmp_path):
    photos = tmp_path / shutil.copytree(photo_folder, "photos")
    picture = (photos / "grain/0.png").read_bytes()
    for name in ("a.png", "b.jpg"):
        (tmp_path / name).write_bytes(picture[:100])
    (tmp_path / "labels.csv").write_text("path,label")
    for message, words in {
        "No photos are given": ["train", "--out", "m"],
        "'sift' is unknown": ["train", photos, "--method", "sift", "--out", "m"],
        "no classifier 'tree'": ["train", photos, "--method", "lbp", "--classifier", "tree", "--out", "m"],
        "Use a smaller patch": ["evaluate", photos, "--method", "s3c", "--set", "patch=99", "--out", "o"],
        "pass for photos": ["evaluate", photos, "--method", "lbp", "--out", photos / "report"],
        "labels.csv": ["predict", model, photos, "--out", "labels.csv"],
        "replace an input": ["predict", model, photos / "grain/0.png", "--out", photos / "grain/0.png"],
        "not saved by matrec": ["predict", "labels.csv", photos],
        "b.jpg": ["predict", model, "a.png", "b.jpg"],
        "no timm model": ["evaluate", photos, "--set", "frozen.backbones=[nope]", "--out", "o"],
        "either --method or --model": ["extract", photos, "--out", "f.npz"],
    }.items():
        assert message in matrec(*words, fails=True)
    assert (photos / "grain/0.png").read_bytes() == picture
