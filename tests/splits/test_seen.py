import numpy as np
import pytest

from matrec.core.errors import MatrecError
from matrec.data.signatures import signature
from matrec.splits import seen
from matrec.splits.protocols import split_for_model
from matrec.splits.settings import SplitSettings
from tests.data.pictures import jpeg, picture
from tests.splits.features import folder_of, shots

FEATURES, CLASSES, SPECIMENS = shots([[3] * 10] * 2)
TRAIN = np.flatnonzero((SPECIMENS % 10 < 7) & (np.arange(60) % 3 < 2))
SHOTS, NEW = (
    np.flatnonzero((SPECIMENS % 10 < 7) & (np.arange(60) % 3 == 2)),
    np.flatnonzero(SPECIMENS % 10 >= 7),
)


def store_of(rows, change=lambda image: image):
    store = folder_of(CLASSES[rows])
    store.signatures = np.array([signature(change(picture(row))) for row in rows])
    return store


def cautions(rows, describe=None, specimen="auto", **options):
    store = store_of(TRAIN)
    splits = split_for_model(store, SplitSettings(specimen=specimen), lambda: FEATURES[TRAIN])
    record = seen.remember(store, splits, lambda: FEATURES[TRAIN])
    describe = describe or (lambda: FEATURES[rows])
    return " ".join(seen.seen_before(record, store_of(rows, **options), np.arange(len(rows)), describe))


def test_new_specimens_give_no_caution():
    assert cautions(NEW) == ""


def test_resaved_training_photos_are_duplicates():
    said = cautions(np.r_[TRAIN[:3], NEW], change=lambda image: jpeg(image, 80))
    assert said.startswith("3 of 21 photos have a duplicate in training")


def test_other_shots_of_training_specimens_are_lookalikes():
    assert cautions(np.r_[SHOTS, NEW]).startswith("14 of 32 photos have a look-alike in training")


@pytest.mark.parametrize("specimen", ["auto", "none"])
def test_without_a_backbone_copies_are_still_found(specimen):
    def offline():
        raise MatrecError("no weights")

    assert cautions(np.r_[TRAIN[:2], SHOTS], offline, specimen).startswith("2 of 16 photos have a duplicate")


def test_identical_photos_are_found_beyond_those_kept(monkeypatch):
    monkeypatch.setattr(seen, "MOST_KEPT", 5)
    assert cautions(TRAIN).startswith("At least 28 of 28 photos have a duplicate")
