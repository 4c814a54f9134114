import copy

import pytest

from matrec.s3c import hardware
from matrec.s3c.estimator import S3C
from tests.s3c.support import SMALL, TRAIN


@pytest.fixture(scope="session")
def shared():
    return S3C(patch=6, **SMALL).fit(TRAIN)


@pytest.fixture
def fitted(shared):
    return copy.deepcopy(shared)


@pytest.fixture
def without_bf16(monkeypatch):
    monkeypatch.setattr(hardware, "has_bf16", lambda device: False)
