"""The hand-crafted descriptors beside scikit-image, mahotas and scikit-learn."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from mahotas.features import lbp as mahotas_lbp
from skimage.feature import local_binary_pattern
from sklearn.cluster import KMeans, MiniBatchKMeans
from sklearn.metrics import pairwise_distances_argmin_min
from threadpoolctl import threadpool_limits

from benchmarks.baselines.descriptors import kdes_histograms, lqp_histograms
from benchmarks.harness import Ratio, best_seconds, photos
from matrec.core.estimator import Extractor
from matrec.core.images import Image, to_grey
from matrec.core.runtime import use_runtime
from matrec.descriptors.codebook import MAX_ITERATIONS, learn_codebook
from matrec.descriptors.color import ColorPatches
from matrec.descriptors.kdes import KernelDescriptors
from matrec.descriptors.lbp import LBP, MLBP
from matrec.descriptors.lqp import LQP
from matrec.patches.dense import extract_patches, patch_grid
from matrec.patches.sampling import sample_patches

BATCH = 96
PEER_BATCH = 4  # the peers take one image at a time, so a share of the batch times them well


def run() -> Iterator[Ratio]:
    images = photos(BATCH)
    yield from _binary_patterns(images)
    yield from _colour_patches(images)
    lqp, kdes = LQP().fit(images), KernelDescriptors().fit(images)
    yield _per_image("LQP", lqp, "plain numpy", lambda image: lqp_histograms(lqp, image), images)
    yield _per_image(
        "Kernel descriptors", kdes, "plain numpy", lambda image: kdes_histograms(kdes, image), images
    )


def _per_image(task: str, ours: Extractor, peer: str, peer_features, images: Sequence[Image]) -> Ratio:
    share = images[:: len(images) // PEER_BATCH]
    with use_runtime(workers=1), threadpool_limits(1):  # the peers use one thread, so all do
        theirs = best_seconds(lambda: [peer_features(image) for image in share], repeats=2) / len(share)
        # set_params empties the lookup tables, so that no run profits from having seen the images before.
        mine = best_seconds(lambda: ours.set_params().transform(images)) / len(images)
    return Ratio(f"{task}, one thread", peer, 1e3 * theirs, 1e3 * mine, "ms an image")


def _binary_patterns(images: list[Image]) -> Iterator[Ratio]:
    def scikit_image(method: str, circles: list[tuple[int, float]]):
        def features(image: Image) -> list[np.ndarray]:
            grey = to_grey(image)
            return [np.bincount(local_binary_pattern(grey, *c, method).astype(int).ravel()) for c in circles]

        return features

    def mahotas(circles: list[tuple[int, float]]):
        return lambda image: [mahotas_lbp(to_grey(image), radius, points) for points, radius in circles]

    one, several = [(8, 1.0)], list(zip(MLBP().points, MLBP().radii, strict=True))
    yield _per_image("LBP u2", LBP(), "scikit-image", scikit_image("nri_uniform", one), images)
    yield _per_image("MLBP", MLBP(), "scikit-image", scikit_image("uniform", several), images)
    # mahotas has only the mapping ri
    yield _per_image("LBP ri", LBP(mapping="ri"), "mahotas", mahotas(one), images)
    yield _per_image("MLBP ri", MLBP(mapping="ri"), "mahotas", mahotas(several), images)


def _colour_patches(images: list[Image]) -> Iterator[Ratio]:
    ours = ColorPatches()
    samples = sample_patches(images, ours.size, ours.samples, ours.seed).astype(np.float32)
    yield from _codebooks(ours.fit(images).codebook_.project(samples), ours.words)
    lloyd = KMeans(ours.words, init="random", n_init=1, max_iter=1, random_state=0).fit(samples)

    def histogram(image: Image) -> np.ndarray:
        rows, columns = patch_grid(image.shape, ours.size, ours.stride, ours.max_patches)
        patches = extract_patches(image, rows[:, None], columns, ours.size).astype(np.float32)
        return np.bincount(lloyd.predict(patches), minlength=ours.words)

    yield _per_image("Colour patches", ours, "scikit-learn KMeans", histogram, images)


def _codebooks(points: np.ndarray, words: int) -> Iterator[Ratio]:
    """On the same projected patches, from the same kind of start, with the same limit on passes."""
    common = {"init": "random", "n_init": 1, "max_iter": MAX_ITERATIONS, "random_state": 0}
    minibatch = partial(MiniBatchKMeans, words, compute_labels=False, **common)
    peers = {
        "KMeans": KMeans(words, **common),
        "MiniBatchKMeans": minibatch(max_no_improvement=None),
        "MiniBatchKMeans, stopping early": minibatch(),
    }

    def distortion(centres: np.ndarray) -> float:
        return np.square(pairwise_distances_argmin_min(points, centres)[1]).mean()

    mine = best_seconds(lambda: learn_codebook(points, words, 0), repeats=1)
    ours = distortion(learn_codebook(points, words, 0).words)
    for name, peer in peers.items():
        theirs = best_seconds(partial(peer.fit, points), repeats=1)
        label = f"scikit-learn {name} (distortion {distortion(peer.cluster_centers_) / ours - 1:+.1%})"
        yield Ratio(
            f"Colour codebook, {words} words in {points.shape[1]} dimensions", label, theirs, mine, "s"
        )
