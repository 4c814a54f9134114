"""What is computed once and shared, and what must not be."""

import shutil

import numpy as np

from matrec import LBP, MLBP, ColorPatches, read_image
from matrec.data.store import Store
from matrec.steps import cache, learn
from matrec.steps.feature_folder import FeatureFolder
from matrec.steps.task import Task
from tests.support import save_image, write_photos


def features(runner, plan, name):
    return FeatureFolder(runner.find(plan.features(plan.params.row(name))))


def test_rows_share_their_dictionaries_and_parts(planned, calls):
    runner, plan = planned[0], planned[1]("splits.count=1", "variants.s3c.fine={method: s3c, grid: 2}")
    task = Task.of(runner.inputs(plan.features(plan.params.row("color"))))
    stacked = plan.params.row("s3c-stacked").estimator().fit(task.learning_sets()[0].images())
    learned = calls(learn, "_learn")
    assert (
        features(runner, plan, "fine").read(0).shape[1] == 4 * features(runner, plan, "s3c").read(0).shape[1]
    )
    joined = features(runner, plan, "s3c-stacked").read(0)
    assert [job.recipe.settings["patch"] for job, _ in learned] == [12, 6]
    np.testing.assert_array_equal(joined, stacked.transform(task.store.images))


def test_a_fusion_reuses_its_parts_and_follows_their_settings(planned, calls):
    fusion = "variants.combined.both={method: concat, parts: [color, lbp-u2]}"
    runner, plan, wider = planned[0], planned[1](fusion), planned[1](fusion, "lbp.radius=2")
    color, lbp = (features(runner, plan, name) for name in ("color", "lbp-u2"))
    assert (color.splits(), lbp.splits()) == ([0, 1], [0])  # what fits nothing is extracted once
    fits = calls(ColorPatches, "fit")
    np.testing.assert_array_equal(
        features(runner, plan, "both").read(1), np.hstack([color.read(1), lbp.read(1)])
    )
    expected = LBP(radius=2).transform(Store(runner.find(plan.images())).images)
    np.testing.assert_array_equal(features(runner, wider, "both").read(1)[:, -59:], expected)
    assert not fits


def test_each_photo_is_extracted_once_whatever_its_label_or_company(planned, calls, photo_folder, tmp_path):
    runner, plan = planned
    blocks = calls(MLBP, "_encode")
    features(runner, plan(), "mlbp")
    more = shutil.copytree(photo_folder, tmp_path / "more")
    (more / "grain/0.png").rename(more / "blobs/moved.png")
    write_photos(more, count=2, first_seed=50, names=("a", "b", "c"))
    later = plan(f"source={more}", "seed=1")
    found = features(runner, later, "mlbp").read(0)
    assert sum(len(images) for _, images in blocks) == 30 + 6
    np.testing.assert_array_equal(found, MLBP().transform(Store(runner.find(later.images())).images))


def test_the_cache_drops_what_went_unused_for_longest(planned, calls, tmp_path):
    runner, plan = planned
    for name in ("color", "lqp"):
        features(runner, plan(), name)
    used = features(runner, plan(), "color").path
    cache.trim(sum(file.stat().st_size for file in used.iterdir()))
    assert list((tmp_path / "cache/features").iterdir()) == [used]


def test_transfer_leaves_out_copies_of_the_test_photos(planned, photo_folder, tmp_path):
    for path in photo_folder.rglob("*.png"):
        save_image(tmp_path / "copies" / f"{path.parent.name}-{path.stem}.jpg", read_image(path))
    runner, plan = planned[0], planned[1](f"transfer.source={tmp_path / 'copies'}")
    job = plan.features(plan.params.row("s3c-transfer")).inputs["dictionaries"].inputs["samples"]
    task = Task.of(runner.inputs(job))
    sets = task.learning_sets()
    assert list(sets) == [0, 1]
    for split, photos in sets.items():
        train = task.store.paths[task.splits.splits[split].train]
        expected = {path.replace("/", "-").replace("png", "jpg") for path in train}
        assert set(photos.store.paths[photos.indices]) == expected
