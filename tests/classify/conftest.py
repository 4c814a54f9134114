import numpy as np
import pytest


def _histograms(counts=(30, 30, 30), bins=12, gap=0.5, seed=0):
    """Overlapping classes, the same ones for every seed."""
    labels = np.repeat(np.arange(len(counts)), counts)
    centres = gap * np.random.default_rng(99).normal(size=(len(counts), bins))
    values = np.exp(centres[labels] + 0.7 * np.random.default_rng(seed).normal(size=(len(labels), bins)))
    return (values / values.sum(axis=1, keepdims=True)).astype(np.float32), labels


@pytest.fixture(scope="session")
def histograms():
    return _histograms


@pytest.fixture
def large_past(monkeypatch):
    """Makes a few images take the paths of a large set."""

    def shrink(limit):
        for name in (
            "sampling.WHOLE_IMAGES",
            "sampling.SAMPLE_IMAGES",
            "spaces.EXACT_LIMIT",
        ):
            monkeypatch.setattr(f"matrec.classify.{name}", limit)
        monkeypatch.setattr("matrec.classify.spaces.LANDMARKS", (limit, limit))

    return shrink
