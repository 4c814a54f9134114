"""The classifiers' searches beside scikit-learn's, on features of real photos, over a range of shapes.

`--photos` is a folder with one subfolder for each class. Large sets are tiles of those photos, and for many
classes each photo is a class of tiles. A time covers the search, the last fit and the test predictions.
"""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.baselines.classify import PeerNeighbours, PeerSVM
from benchmarks.harness import PHOTOS_VARIABLE, photos, seconds
from matrec import LBP, FrozenFeatures, read_image
from matrec.classify.evaluation import make_classifier
from matrec.classify.settings import ClassifySettings
from matrec.classify.spaces import Radial
from matrec.core.images import Image
from matrec.data.crop import shrink
from matrec.splits.folds import codes

PHOTOS, TILES, SIDE, MOST_TESTS = 1000, 72, 64, 2000


class Shape(NamedTuple):
    features: str
    images: int  # in training
    classes: int | None  # None for those of the folder
    classifiers: tuple[str, ...]


SHAPES = [
    Shape("frozen", 60, 2, ("linear", "rbf")),
    Shape("frozen", 800, None, ("linear", "rbf", "knn")),
    Shape("LBP grid", 400, None, ("linear", "chi2")),
    Shape("LBP", 21_600, None, ("linear", "knn")),
    Shape("LBP", 57_500, 2, ("linear",)),
    Shape("LBP", 8000, None, ("rbf",)),
    Shape("LBP quarters", 8000, None, ("linear",)),
    Shape("LBP", 900, 150, ("linear", "chi2", "rbf")),
    Shape("LBP", 3000, 500, ("linear", "rbf")),
]


@cache
def labelled_photos() -> tuple[list[Image], np.ndarray]:
    """Synthetic photos get arbitrary labels."""
    if not (folder := os.environ.get(PHOTOS_VARIABLE)):
        return photos(PHOTOS), np.arange(PHOTOS) * 10 // PHOTOS
    paths = sorted(path for path in Path(folder).rglob("*") if path.suffix.lower() in (".jpg", ".png"))
    paths = [paths[index] for index in np.linspace(0, len(paths) - 1, PHOTOS, dtype=int)]
    images = [shrink(read_image(path), 512) for path in paths]
    return images, codes([path.relative_to(folder).parts[0] for path in paths])


@cache
def features_of(kind: str) -> np.ndarray:
    """Of shape (photos, rows of a photo, dimensions)."""
    images, rng = labelled_photos()[0], np.random.default_rng(0)
    if kind == "frozen":
        frozen = FrozenFeatures()
        return frozen.fit_transform(images)[:, None, frozen.views()["mean"]]
    if kind == "LBP grid":  # 85 cells of 59 bins
        return np.stack([_cells([image], 5, 17) for image in images])
    count, cells = (TILES, 1) if kind == "LBP" else (12, 2)

    def tiles(image: Image) -> list[Image]:
        corners = rng.integers(np.maximum(np.array(image.shape[:2]) - SIDE, 1), size=(count, 2))
        return [image[top : top + SIDE, left : left + SIDE] for top, left in corners]

    return _cells([tile for image in images for tile in tiles(image)], cells, cells).reshape(
        PHOTOS, count, -1
    )


def _cells(images: list[Image], rows: int, columns: int) -> np.ndarray:
    """Each image's histograms of a grid of cells, side by side."""
    bands = [band for image in images for band in np.array_split(image, rows)]
    cells = [cell for band in bands for cell in np.array_split(band, columns, axis=1)]
    return LBP().fit_transform(cells).reshape(len(images), -1)


def divide(shape: Shape) -> tuple[tuple[np.ndarray, ...], np.ndarray, np.ndarray]:
    """The training features, labels and groups; the test features; and their labels."""
    features, labels = features_of(shape.features), labelled_photos()[1]
    order = np.random.default_rng(0).permutation(PHOTOS)
    if shape.classes and shape.classes > 2:
        shots, chosen = shape.images // shape.classes, features[order[: shape.classes]]
        train, test = np.vstack(chosen[:, :shots]), np.vstack(chosen[:, shots : shots + 4])
        targets = np.arange(shape.classes)
        return (train, targets.repeat(shots), np.arange(len(train))), test, targets.repeat(4)
    labels = labels % 2 if shape.classes == 2 else labels
    tested, trained = order[: PHOTOS // 5], order[PHOTOS // 5 :]
    turns, groups = np.divmod(np.arange(shape.images), len(trained))
    shots = min(features.shape[1], MOST_TESTS // len(tested))
    train = features[trained[groups], turns], labels[trained[groups]], groups
    return train, np.vstack(features[tested, :shots]), labels[tested].repeat(shots)


def compare(shape: Shape, name: str) -> dict[str, object]:
    train, test, truth = divide(shape)
    ours, accuracies = make_classifier(name, ClassifySettings(), 0, "cpu"), {}

    def best_time(model) -> float:
        def work() -> None:
            model.fit(*train)
            accuracies[model is ours] = 100 * np.mean(model.predict(test) == truth)

        first = seconds(work)
        return min([first] + [seconds(work) for _ in range(2 * (first < 0.5))])

    our_time = best_time(ours)
    peer = (
        PeerNeighbours() if name == "knn" else PeerSVM(name, ours.choices_["C"] * _variance(ours, train[0]))
    )
    peer.prepare(*train)
    peer_time = best_time(peer)
    return {
        "Images x features": f"{len(train[0]):,} x {train[0].shape[1]:,}",
        "Classes": len(ours.classes_),
        "Classifier": f"`{name}`",
        "Peer": peer.solvers[-1],
        "Peer takes": f"{peer_time:.3g} s",
        "matrec takes": f"{our_time:.3g} s",
        "Ratio": f"**{peer_time / our_time:.1f}x**",
        "Accuracy: peer, matrec": f"{accuracies[False]:.1f}, {accuracies[True]:.1f}",
    }


def _variance(svm, features: np.ndarray) -> float:
    scaled = svm.scaler_.transform(features[:: len(features) // 500 + 1])
    if svm.gamma_ is None:
        return scaled.var(axis=0).sum()
    return 1 - Radial(svm.kernel == "chi2", svm.gamma_)(scaled).mean()


def run() -> Iterator[dict[str, object]]:
    (features, labels, _), *_ = divide(Shape("LBP", 800, None, ()))
    for name in ("linear", "chi2", "knn"):  # loads the compiled loops
        make_classifier(name, ClassifySettings(), 0, "cpu").fit(features, labels)
    for shape in SHAPES:
        for name in shape.classifiers:
            yield compare(shape, name)
