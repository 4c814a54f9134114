import dataclasses
import json
import re
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.metrics import jaccard_score

from matrec import load_model
from matrec.model.exporting.export import open_session
from tests.maps.scenes import scene, write_scenes
from tests.model.support import RELEASED
from tests.support import save_image

QUICK = "--set", "maps.steps=40", "--set", "maps.legend={0: grain, 200: <b>stripes}"


def test_from_masks_to_areas_and_scores(matrec, tmp_path):
    photos, masks = write_scenes(tmp_path)
    assert "<b>stripes" in matrec("inspect", photos, "--masks", masks, *QUICK)
    matrec("train", photos, "--masks", masks, "--method", "mlbp", *QUICK, "--out", "model")
    new, new_masks = write_scenes(tmp_path / "new", [7, 8])
    (new / "broken.png").write_bytes(b"no image")
    assert "broken.png" in matrec("predict", "model", new, "--map", fails=True)
    (new / "broken.png").unlink()

    model, (image, mask) = load_model("model"), scene(7)
    labels = model.segment(image)
    assert model.classes_.tolist() == ["grain", "<b>stripes"]
    assert np.mean(labels == mask) > 0.93
    np.testing.assert_array_equal(Image.open("maps/7.png.labels.png"), labels)
    np.testing.assert_array_equal(model.segment(new / "7.png"), labels)
    assert Image.open("maps/7.png.map.png").width > 128
    areas = pd.read_csv("maps/areas.csv")
    assert len(areas) == 4
    assert areas.pixels[:2].tolist() == np.bincount(labels.ravel()).tolist()
    assert areas.fraction[1] == pytest.approx(mask.mean(), abs=0.04)
    assert model.predict([image], threshold=0.99).tolist() == ["grain"]

    pairs = [(scene(seed)[1], model.segment(scene(seed)[0])) for seed in (7, 8)]
    iou = jaccard_score(*np.reshape(list(zip(*pairs, strict=True)), (2, -1)), average="macro")
    scored = matrec("score", "model", new, "--masks", new_masks)  # the model remembers its legend
    assert f"Mean IoU: {100 * iou:.1f}%" in scored
    assert "Caution" not in scored
    assert "Caution" in matrec("score", "model", photos, "--masks", masks)
    assert "--masks" in matrec("score", "model", new, fails=True)
    assert "cannot be exported" in matrec("export", "model", "--out", "model.onnx", fails=True)


def test_evaluate_writes_what_compare_reads(matrec, tmp_path):
    photos, masks = write_scenes(tmp_path)
    words = "evaluate", photos, "--masks", masks, "--method", "mlbp", "--set", "splits.folds=2", *QUICK
    matrec(*words, "--out", "a")
    matrec(*words, "--out", "a")  # its own output may be replaced
    matrec(*words, "--set", "maps.steps=1", "--out", "b")
    by_class, by_photo = pd.read_csv("a/per_class.csv"), pd.read_csv("a/per_photo.csv")
    score = json.loads(Path("a/summary.json").read_bytes())["folder"]["mlbp"]["pixels"]
    assert score == pytest.approx(by_class.iou.mean(), abs=0.01)
    assert score > 80
    assert by_photo.true_area[1::2].tolist() == pytest.approx(
        [100 * scene(k)[1].mean() for k in range(4)], abs=0.001
    )
    page = Path("a/report.html").read_text(encoding="utf-8")
    assert ("<b>stripes" in page, page.count('alt="Mask"')) == (False, 4)
    assert re.search(r"(?s)Mean IoU.*mlbp.*maps\.steps", matrec("compare", "b", "a"))


@pytest.mark.parametrize(
    "words", [("--method", "multer"), ("--method", "color"), ("--classifier", "rbf"), ("--precision", "0.9")]
)
def test_what_maps_cannot_do_is_refused(matrec, tmp_path, tiny_params, words):
    photos, masks = write_scenes(tmp_path)
    message = matrec(
        "train", photos, "--masks", masks, "--params", tiny_params, *words, "--out", "m", fails=True
    )
    assert re.search("no dense features|Leave (it|the classifier) out", message)


def test_an_exported_map_takes_any_size(matrec, tmp_path, tiny_params):
    photos, masks = write_scenes(tmp_path)
    matrec(
        "train",
        photos,
        "--masks",
        masks,
        "--params",
        tiny_params,
        *QUICK,
        "--set",
        "maps.scale=0.75",
        "--out",
        "model",
    )
    matrec("export", "model", "--out", "model.onnx")
    image = scene(9, 150)[0][:101]
    probabilities, familiarity = open_session("model.onnx").run(None, {"image": np.stack([image] * 2)})
    assert (probabilities.shape, familiarity.shape) == ((2, 101, 150, 2), (2,))
    assert np.mean(probabilities[1].argmax(axis=2) == load_model("model").segment(image)) > 0.97


def test_a_model_of_whole_photos_follows_a_curved_border(matrec, model, tmp_path):
    image, mask = scene(3, 320)
    model = load_model("model")
    assert np.mean(model.classes_[model.segment(image)] == np.where(mask, "stripes", "grain")) > 0.93
    large = image.repeat(2, axis=0).repeat(2, axis=1)[:600]
    save_image(tmp_path / "a/wall.png", large)
    save_image(tmp_path / "b/wall.png", image[:20, :30])
    matrec("predict", "model", "a", "b", "--map", "--threshold", "0.5")
    assert [Image.open(f"maps/wall.png{number}.labels.png").size for number in ("", ".2")] == [
        (640, 600),
        (30, 20),
    ]
    assert pd.read_csv("maps/areas.csv").groupby("path").fraction.sum().tolist() == pytest.approx(
        [1, 1], abs=1e-5
    )


def test_areas_count_only_the_model_s_region(matrec, photo_folder, tmp_path):
    matrec("train", photo_folder, "--method", "lbp-u2", "--set", "crop.region=[0,0,1,0.75]", "--out", "model")
    save_image(tmp_path / "wall.png", scene(0)[0])
    matrec("predict", "model", "wall.png", "--map")
    assert pd.read_csv("maps/areas.csv").pixels.sum() == 128 * 96
    assert (np.asarray(Image.open("maps/wall.png.labels.png"))[96:] == 255).all()
    assert set(pd.read_csv("maps/areas.csv")["map"]) == {"wall.png.labels.png"}


def test_a_threshold_stored_for_whole_photos_leaves_maps_alone(matrec, model, tmp_path):
    dataclasses.replace(load_model(model), threshold=1.0).save("strict")
    save_image(tmp_path / "wall.png", scene(0)[0])
    assert ",unknown," in matrec("predict", "strict", "wall.png", "--map")
    np.testing.assert_array_equal(
        Image.open("maps/wall.png.labels.png"), load_model(model).segment("wall.png")
    )


@pytest.mark.parametrize("name", ["kdes", "s3c", "multer", "frozen", "frozen-two-rbf", "frozen-tiles-knn"])
def test_released_models_map(name, tmp_path):
    with tarfile.open(RELEASED) as archive:
        archive.extract(f"{name}.matrec", tmp_path, filter="data")
    model = load_model(tmp_path / f"{name}.matrec")
    labels = model.segment(scene(0)[0][:100])
    assert labels.shape == (100, 128)
    assert labels.max() < len(model.classes_)
