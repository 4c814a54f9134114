"""What the fast encoder costs in accuracy, against exact inference with the same dictionary and patches.

    python -m benchmarks.s3c_accuracy FMD/image KTH-TIPS2-a dataset-resized

A folder holds a folder for each class. Folders within those are specimens, and stay on one side of a
split. The dictionary learns from some photos of both sides, without labels, which favours neither encoder.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.pages import markdown_table
from matrec.core.decode import read_image
from matrec.s3c.estimator import S3C

PHOTOS, PATCHES, SPLITS = 1000, 512, 40


def measure(folder: Path) -> dict[str, object]:
    paths = sorted(
        path.relative_to(folder) for path in folder.glob("*/**/*") if path.suffix in (".jpg", ".png")
    )
    paths = [paths[index] for index in np.linspace(0, len(paths) - 1, min(PHOTOS, len(paths)), dtype=int)]
    labels, specimens = (np.array([path.parts[depth] for path in paths]) for depth in (0, 1))
    images = [read_image(folder / path) for path in paths]
    estimator = S3C(max_patches=PATCHES, device="cpu").fit(images[::3])
    halves = [_random_half(labels, specimens, seed) for seed in range(SPLITS)]
    scores = {}
    for name, inference, int8 in (
        ("Exact", "exact", False),
        ("Fast, floats", "fast", False),
        ("Fast", "fast", True),
    ):
        logs = np.log(estimator.set_params(inference=inference, int8=int8).transform(images) + 1e-6)
        scores[name] = np.array([_accuracy(logs, labels, train) for train in halves])
    gaps = scores["Fast"] - scores["Exact"]
    return {
        "Photos": folder.name,
        **{name: f"{values.mean():.1f}" for name, values in scores.items()},
        "Fast minus exact": f"{gaps.mean():+.1f} ± {gaps.std():.1f}",
    }


def _random_half(labels: np.ndarray, specimens: np.ndarray, seed: int) -> np.ndarray:
    rng, train = np.random.default_rng(seed), np.zeros(len(labels), bool)
    for label in np.unique(labels):
        own = rng.permutation(np.unique(specimens[labels == label]))
        train |= (labels == label) & np.isin(specimens, own[: len(own) // 2])
    return train


def _accuracy(features: np.ndarray, labels: np.ndarray, train: np.ndarray) -> float:
    classifier = make_pipeline(StandardScaler(), RidgeClassifierCV(np.logspace(2, 4, 5)))
    return 100 * classifier.fit(features[train], labels[train]).score(features[~train], labels[~train])


if __name__ == "__main__":
    print(markdown_table([measure(Path(folder)) for folder in sys.argv[1:]]))
