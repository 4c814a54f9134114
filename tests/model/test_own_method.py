import sys
from importlib import import_module

import numpy as np
import pytest

from matrec import LBP, MatrecError, load_model
from matrec.core.estimator import Concatenation
from tests.model.support import small_model
from tests.support import texture

MODULE = """
from dataclasses import dataclass
import numpy as np
from matrec.core.estimator import Extractor

@dataclass
class Mine(Extractor):
    bins: int = 4

    def _fit(self, images):
        self.edges_ = np.linspace(0, 60, self.bins + 1)

    def _encode(self, images):
        steps = [np.abs(np.diff(image.astype(float), axis=0)) for image in images]
        return np.array([np.histogram(each, self.edges_)[0] for each in steps], np.float32)
"""


@pytest.fixture
def mine(tmp_path, monkeypatch):
    (tmp_path / "mylab.py").write_text(MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    yield import_module("mylab").Mine
    sys.modules.pop("mylab", None)


def test_a_user_s_class_is_imported_only_once_it_is_named(mine, tmp_path):
    model, photos = small_model(Concatenation(extractors=(LBP(), mine(bins=8)))), [texture("grain", 50)]
    model.save(file := tmp_path / "model")
    del sys.modules["mylab"]
    for trust in [], [LBP]:
        with pytest.raises(MatrecError, match="--trust mylab:Mine"):
            load_model(file, trust=trust)
    assert "mylab" not in sys.modules
    for trust in [mine], ["mylab:Mine"], "mylab:Mine":
        np.testing.assert_array_equal(
            load_model(file, trust=trust).transform(photos), model.transform(photos)
        )
    with pytest.raises(MatrecError, match="mylab:Yours"):
        load_model(file, trust=["mylab:Yours"])


def test_what_cannot_be_saved_is_named(mine, tmp_path):
    model = small_model(mine())
    model.extractor.random_ = np.random.default_rng(0)
    with pytest.raises(MatrecError, match="A Generator cannot be saved"):
        model.save(tmp_path / "model")
