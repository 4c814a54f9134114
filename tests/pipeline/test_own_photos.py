"""The pipeline on a user's folder, and on the mistakes that a user makes."""

import json

import numpy as np
import pytest

from matrec import load_model
from matrec.core.storage import load
from matrec.data.store import Store
from matrec.splits.splits import Splits
from tests.support import save_image, texture, write_photos


def use_folder(folder):
    quoted = str(folder).replace("'", "\\'")
    return "-S", "dataset=folder", "-S", f"source='{quoted}'"


def test_every_family_runs_and_the_command_line_agrees(project, tmp_path):
    photos = write_photos(tmp_path / "my $HOME 'photos' é", names=("a b", "$(c)", "01"))
    rows = ["methods.combined=[s3c-stacked]", "methods.deep=[multer]", "methods.frozen=[frozen]"]
    options = [word for row in [*rows, "export.methods=[lbp-u2]"] for word in ("-S", row)]
    project.run("dvc", "exp", "run", *use_folder(photos), *options)
    assert set(project.summary()["folder"]) == {"lbp-u2", "s3c", "s3c-stacked", "multer", "frozen"}

    project.run(
        "python", "-m", "matrec", "evaluate", "--params", "params.yaml", "--out", str(tmp_path / "out")
    )
    assert json.loads((tmp_path / "out/summary.json").read_text()) == project.summary()
    pipeline_predictions = (project.path / "artifacts/report/predictions.csv").read_text()
    assert (tmp_path / "out/predictions.csv").read_text() == pipeline_predictions

    model = load_model(project.path / "artifacts/models/lbp-u2.matrec")
    assert model.predict([texture("stripes", 99), texture("blobs", 99)]).tolist() == ["01", "a b"]


def test_changing_the_test_images_changes_nothing_that_was_fitted(project, tmp_path):
    def outputs():
        project.run("dvc", "exp", "run", *use_folder(photos), "classify-s3c@s3c")
        s3c = project.path / "artifacts/s3c"
        fitted = [
            (s3c / kind / "s3c/split-0.safetensors").read_bytes() for kind in ("samples", "dictionaries")
        ]
        choices = load(project.path / "artifacts/results/s3c/result.safetensors")["choices"]
        return (fitted, choices), np.load(s3c / "features/s3c/split-0.npy")

    photos = write_photos(tmp_path / "photos")
    fitted, features = outputs()
    [(train, test)] = Splits.load(project.path / "artifacts/splits/splits.json").splits
    for photo in test:
        save_image(
            photos / Store(project.path / "artifacts/images").paths[photo], texture("grain", 500 + photo)
        )
    refitted, new_features = outputs()
    assert refitted == fitted
    np.testing.assert_array_equal(new_features[train], features[train])
    assert (new_features[test] != features[test]).any(axis=1).all()


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("patch=abc", "patch='abc' is not valid"),
        ("patch=100", "Use a smaller patch"),
        ("dataset=imagenet", "Choose from: "),
        ("dataset=folder", "needs a source"),
        ("weights=/no/such/folder -S methods.deep=[multer]", "does not exist"),
        ("source=/no/such/folder", "does not exist"),
    ],
)
def test_a_bad_setting_ends_in_one_message_and_no_output(project, setting, message):
    before = project.summary()
    output = project.run("dvc", "exp", "run", "-S", *setting.split(), check=False)
    assert output.count("Error: ") == 1
    assert "Running stage 'histograms" not in output
    assert message in output
    assert "Traceback" not in output
    assert not list(project.path.rglob(".partial-*"))
    assert project.summary() == before


def test_other_photos_are_not_recorded_as_a_named_set_and_a_part_of_one_is_marked(project, tmp_path):
    photos = write_photos(tmp_path / "photos", count=4, names=("wood", "glass", "cork"))
    options = "exp", "run", "-S", "dataset=fmd", "-S", f"source={photos}", "-S", "methods.s3c=[]"
    assert "fmd has no class 'cork'" in project.run("dvc", *options, check=False)
    (photos / "cork").rename(photos / "stone")
    assert "subset" in project.run("dvc", *options)
    assert list(project.summary()) == ["fmd-subset"]


def test_photos_inside_the_repository_are_not_committed(project):
    write_photos(project.path / "photos", count=1)
    output = project.run("dvc", "exp", "run", *use_folder("photos"), check=False)
    assert "add it to .gitignore" in output
    assert "photos/" not in project.run("git", "log", "--all", "--name-only")
