"""Files that matrec 0.1 wrote, of every method and classifier, against what it predicted from them."""

import tarfile

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from matrec import MatrecError, load_model
from matrec.core import storage
from tests.model.support import RELEASED

THRESHOLD = 0.5
NETWORKS = ["resnet", "deep-ten", "dep", "multer"]
BACKBONES = ["fv-cnn", "frozen", "frozen-convnext", "frozen-two-rbf", "frozen-tiles-knn"]
DESCRIPTORS = ["color", "lbp", "lbp-u2", "lbp-ri", "lbp-riu2", "lbp-chi2", "mlbp", "lqp", "kdes"]
S3C = ["s3c", "s3c-transfer", "s3c-joint-gray", "s3c-joint-color", "s3c-stacked"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with tarfile.open(RELEASED) as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("format-1"), filter="data")
    return folder


@pytest.mark.parametrize("name", DESCRIPTORS + S3C + BACKBONES + NETWORKS)
def test_a_released_model_predicts_as_it_did_also_after_saving_it_again(folder, name):
    expected = np.load(folder / "expected.npz")
    photos, features = expected["photos"], expected[f"{name}/features"]
    model = load_model(folder / f"{name}.matrec")
    model.save(folder / "again")
    found = model.transform(photos)
    tolerance = 1e-4 if name in DESCRIPTORS else 0.05  # the others use bfloat16 where the processor has it
    assert np.linalg.norm(found - features) <= tolerance * np.linalg.norm(features)
    again = load_model(folder / "again")
    np.testing.assert_array_equal(again.transform(photos), found)
    for opened in model, again:
        probabilities = opened.classifier.predict_proba(features)
        np.testing.assert_allclose(probabilities, expected[f"{name}/probabilities"], atol=1e-4)
        assert opened.label_features(features, THRESHOLD).labels.tolist() == list(expected[f"{name}/labels"])


@pytest.mark.parametrize("name", ["lbp-u2", "frozen"])
def test_a_released_model_with_zeroed_weights_is_refused(folder, name):
    with safe_open(folder / f"{name}.matrec", "numpy") as file:
        arrays = load_file(folder / f"{name}.matrec")
        arrays[max(arrays, key=lambda key: arrays[key].size)].fill(0)
        save_file(arrays, folder / "zeroed", file.metadata())
    with pytest.raises(MatrecError, match="damaged"):
        load_model(folder / "zeroed")


def test_the_names_in_files_of_format_2_stay():
    """The fixtures guard the older classes. To rename any, teach `storage` the old name first."""
    names = (
        "Block Concatenation Downsample Familiarity HeldOut Int8Features LinearClassifier MapModel Matrices"
    )
    for name in f"{names} MeanScores NearestDistance Stem".split():
        assert storage._find(name), name
