"""A step that is killed, or meets a full disk, leaves no output and goes on where it stopped."""

import errno

import numpy as np
import pytest

from matrec import S3C, ColorPatches
from matrec.data.store import Store
from matrec.steps import fitting, learn
from matrec.steps.feature_folder import FeatureFolder
from matrec.steps.task import Photos, Task


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_encoding_resumes(planned, calls, tmp_path, monkeypatch, error):
    runner, plan = planned[0], planned[1]()
    job = plan.features(row := plan.params.row("color"))
    monkeypatch.setattr(fitting, "PHOTOS_PER_CHECKPOINT", 8)
    fits, chunks = calls(ColorPatches, "fit"), calls(Photos, "apply", 7, error)
    with pytest.raises(type(error)):
        runner.find(job)
    assert len(list((tmp_path / "cache/features").iterdir())) == 1  # the splits
    resumed = FeatureFolder(runner.find(job))
    assert (len(fits), len(chunks)) == (2, 2 * 4 + 1)  # two splits of four chunks, and the call that failed
    task = Task.of(runner.inputs(job))
    for split, photos in task.learning_sets().items():
        unbroken = row.estimator().fit(photos.images()).transform(task.store.images)
        np.testing.assert_array_equal(resumed.read(split), unbroken)
    assert not list((tmp_path / "cache/checkpoints").iterdir())


def test_encoding_for_a_model_resumes_without_fitting_again(planned, calls, tmp_path, monkeypatch):
    runner, plan = planned[0], planned[1]()
    row, photos = plan.params.row("s3c"), Photos(Store(runner.find(plan.images())), np.arange(24))
    whole = row.estimator().fit_transform(photos.images())
    monkeypatch.setattr(fitting, "PHOTOS_PER_CHECKPOINT", 8)
    fits, chunks = calls(S3C, "fit"), calls(Photos, "apply", 3, KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        fitting.fit_and_encode(row.estimator(), photos, photos, "key")
    np.testing.assert_array_equal(fitting.fit_and_encode(row.estimator(), photos, photos, "key")[1], whole)
    assert (len(fits), len(chunks)) == (1, 4)
    assert not list((tmp_path / "cache/checkpoints").iterdir())


def test_learning_keeps_the_splits_that_were_finished(planned, calls):
    runner, plan = planned[0], planned[1]()
    job = plan.features(plan.params.row("s3c")).inputs["dictionaries"]
    learned = calls(learn, "_learn", 2, KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        runner.find(job)
    assert len(list(runner.find(job).glob("split-*"))) == 2
    assert len(learned) == 3
