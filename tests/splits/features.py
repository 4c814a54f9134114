"""Features with known specimens, standing in for a backbone's."""

import numpy as np

from tests.data.pictures import index_of


def shots(sizes, seed=0, apart=1.0, noise=0.35, width=400):
    """Features, classes and specimens. `sizes[k]` lists the photos of each specimen of class k."""
    rng = np.random.default_rng(seed)
    counts = np.concatenate(sizes)
    specimens = np.repeat(np.arange(len(counts)), counts)
    classes = np.repeat(np.arange(len(sizes)), [len(own) for own in sizes])[specimens]
    features = apart * rng.normal(size=(len(sizes), width))[classes]
    features += rng.normal(size=(len(counts), width))[specimens] + noise * rng.normal(size=features.shape)
    return features.astype(np.float32), classes, specimens


def folder_of(classes, **options):
    return index_of([f"c{k}" for k in classes], **options)


def same_partition(one, other):
    return len(set(one)) == len(set(other)) == len(set(zip(one, other, strict=True)))
