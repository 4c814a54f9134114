"""A stage that is killed, or meets a full disk, leaves no output and goes on where it stopped."""

import errno

import numpy as np
import pytest

from matrec import S3C, use_runtime
from matrec.params import load_params
from matrec.splits.protocols import draw_splits
from matrec.steps import encode, fit
from matrec.steps.features import FeatureFolder
from matrec.steps.prepare import pack_images
from matrec.steps.task import Photos, Task


@pytest.fixture
def job(photo_folder, tiny_params, tmp_path):
    params = load_params(tiny_params)
    store = pack_images(params, "folder", photo_folder, tmp_path / "images")
    with use_runtime(checkpoints=str(tmp_path / "checkpoints")):
        yield params.row("s3c"), Task(store, draw_splits(store, params["splits"], 0))


def count_calls(monkeypatch, owner, name, failing_call, error):
    original, calls = getattr(owner, name), []

    def counted(*arguments):
        calls.append(arguments)
        if len(calls) == failing_call:
            raise error
        return original(*arguments)

    monkeypatch.setattr(owner, name, counted)
    return calls


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_encoding_resumes(job, tmp_path, monkeypatch, error):
    encode.write_features(*job, tmp_path / "whole")
    monkeypatch.setattr(encode, "PHOTOS_PER_CHECKPOINT", 8)
    calls = count_calls(monkeypatch, Photos, "apply", 7, error)
    with pytest.raises(type(error)):
        encode.write_features(*job, tmp_path / "resumed")
    assert not (tmp_path / "resumed").exists()
    encode.write_features(*job, tmp_path / "resumed")
    assert len(calls) == 2 * 4 + 1  # two splits of four chunks, and the call that failed
    for split in (0, 1):
        whole, resumed = (FeatureFolder(tmp_path / name).read(split) for name in ("whole", "resumed"))
        np.testing.assert_array_equal(resumed, whole)
    assert not list((tmp_path / "checkpoints").iterdir())


def test_encoding_for_a_model_resumes_without_fitting_again(job, tmp_path, monkeypatch):
    row, task = job
    photos = Photos(task.store, np.arange(24))
    _, whole = encode.fit_and_encode(row, photos, photos)
    monkeypatch.setattr(encode, "PHOTOS_PER_CHECKPOINT", 8)
    fits = count_calls(monkeypatch, S3C, "fit", 0, None)
    chunks = count_calls(monkeypatch, Photos, "apply", 3, KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        encode.fit_and_encode(row, photos, photos)
    np.testing.assert_array_equal(encode.fit_and_encode(row, photos, photos)[1], whole)
    assert (len(fits), len(chunks)) == (1, 4)
    assert not list((tmp_path / "checkpoints").iterdir())


def test_learning_keeps_the_splits_that_were_finished(job, tmp_path, monkeypatch):
    row, task = job
    fit.write_samples(row, task, tmp_path / "samples")
    calls = count_calls(monkeypatch, S3C, "learn", 2, KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        fit.write_dictionaries(row, tmp_path / "samples", tmp_path / "dictionaries")
    assert not (tmp_path / "dictionaries").exists()
    fit.write_dictionaries(row, tmp_path / "samples", tmp_path / "dictionaries")
    assert len(calls) == 3
    assert len(list((tmp_path / "dictionaries").glob("split-*"))) == 2
