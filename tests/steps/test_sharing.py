"""What is computed once and shared, and what must not be."""

import numpy as np

from matrec import S3C, read_image
from matrec.params import load_params
from matrec.splits.protocols import draw_splits
from matrec.steps.encode import write_features
from matrec.steps.features import FeatureFolder
from matrec.steps.prepare import pack_images
from matrec.steps.task import Photos, Task
from tests.support import save_image


def make_task(params, folder, tmp_path, transfer=None):
    store = pack_images(params, "folder", folder, tmp_path / "images")
    other = transfer and pack_images(params, "folder", transfer, tmp_path / "transfer", labelled=False)
    return Task(store, draw_splits(store, params["splits"], 0), other)


def test_stacking_reuses_the_single_scale_features(photo_folder, tiny_params, tmp_path, monkeypatch):
    params = load_params(tiny_params, ["splits.count=1"])
    task, stacked = make_task(params, photo_folder, tmp_path), params.row("s3c-stacked")
    train = Photos(task.store, task.splits.splits[0].train)
    expected = stacked.estimator().fit(train.images()).transform(task.store.images)
    write_features(params.row("s3c"), task, tmp_path / "single")
    learn, learned = S3C.learn, []
    monkeypatch.setattr(S3C, "learn", lambda self, sample: learned.append(self.patch) or learn(self, sample))
    write_features(stacked, task, tmp_path / "stacked", [tmp_path / "single"])
    assert learned == [6]
    np.testing.assert_array_equal(FeatureFolder(tmp_path / "stacked").read(0), expected)


def test_a_method_that_fits_nothing_is_extracted_once(photo_folder, tiny_params, tmp_path):
    params = load_params(tiny_params)
    task = make_task(params, photo_folder, tmp_path)
    for name, splits in {"mlbp": [0], "color": [0, 1]}.items():
        write_features(params.row(name), task, tmp_path / name)
        assert FeatureFolder(tmp_path / name).splits() == splits


def test_transfer_leaves_out_copies_of_the_test_photos(photo_folder, tiny_params, tmp_path):
    for path in photo_folder.rglob("*.png"):
        save_image(tmp_path / "copies" / f"{path.parent.name}-{path.stem}.jpg", read_image(path))
    params = load_params(tiny_params)
    task = make_task(params, photo_folder, tmp_path, transfer=tmp_path / "copies")
    sets = task.learning_sets(params.row("s3c-transfer"))
    assert list(sets) == [0, 1]
    for split, photos in sets.items():
        train = task.store.paths[task.splits.splits[split].train]
        expected = {path.replace("/", "-").replace("png", "jpg") for path in train}
        assert set(photos.store.paths[photos.indices]) == expected
