"""Models put together in memory, and features with known structure."""

from pathlib import Path

import numpy as np

from matrec import KernelSVM
from matrec.core.settings import values_of
from matrec.data.settings import CropSettings
from matrec.model.limits import fit_limits
from matrec.model.model import Model
from tests.support import CLASSES, texture

RELEASED = Path(__file__).with_name("format_1") / "models.tar.xz"


def small_model(extractor, count=10, **crop):
    """`extractor` and a linear classifier, fitted to textures."""
    labels = np.repeat(CLASSES, count)
    images = [texture(kind, seed) for kind in CLASSES for seed in range(count)]
    features = extractor.fit(images, labels).transform(images)
    classifier = extractor.own_classifier() or KernelSVM().fit(features, labels)
    judge, _ = fit_limits(extractor, classifier, features, labels, np.arange(len(labels)), 0)
    return Model(
        method="small",
        crop=values_of(CropSettings(**crop)),
        levels=None,
        extractor=extractor,
        classifier=classifier,
        novelty=judge,
    )


def clusters(classes, specimens, shots=1, width=40, spread=0.7, seed=0):
    """Features, labels and specimens. A class's centre is the same for every seed."""
    centres = np.random.default_rng(0).normal(size=(classes, width))
    rng = np.random.default_rng(seed + 1)
    labels = np.repeat(np.arange(classes), specimens)
    points = centres[labels] + spread * rng.normal(size=(len(labels), width))
    features = points.repeat(shots, 0) + 0.05 * rng.normal(size=(len(labels) * shots, width))
    return features.astype(np.float32), labels.repeat(shots), np.arange(len(labels)).repeat(shots)
