"""S3C encoding, from image to pooled feature, beside the published procedure in PyTorch.

Both sides have the same model and all the cores. The peers' time for a patch does not depend on the
photo, so they encode one, at their best chunk size.
"""

import shutil
from collections.abc import Iterator
from functools import partial

import numpy as np
import torch

from benchmarks.baselines import s3c as baseline
from benchmarks.harness import Ratio, best_seconds, photos
from matrec.core.device import resolve_device
from matrec.core.images import Image
from matrec.core.settings import values_of
from matrec.patches.dense import patch_grid
from matrec.s3c.estimator import S3C
from matrec.s3c.hardware import product_precision


def run() -> Iterator[Ratio]:
    images = photos(300)
    yield from compare(S3C(patch=12, device="cpu").fit(images), images[::3])


def compare(estimator: S3C, images: list[Image]) -> Iterator[Ratio]:
    """Fast and exact encoding on the estimator's device, beside each peer."""
    peers = dict(_peers(estimator, images[0]))
    for inference, used in (("fast", images), ("exact", images[: max(4, len(images) // 16)])):
        estimator.set_params(inference=inference)
        grids = (patch_grid(image.shape, estimator.patch, "auto", estimator.max_patches) for image in used)
        count = sum(len(rows) * len(columns) for rows, columns in grids)
        ours = 1e6 * best_seconds(partial(estimator.transform, used)) / count
        task = f"Encode, patch {estimator.patch} in {estimator.rank_} dimensions, {inference}"
        yield from (Ratio(task, name, theirs, ours, "µs a patch") for name, theirs in peers.items())


def _peers(estimator: S3C, image: Image) -> Iterator[tuple[str, float]]:
    """The name of each, and its microseconds for a patch."""
    device, whitening, size = resolve_device(estimator.device), estimator.whitening_, estimator.patch
    side, chunks = (32, (128, 256, 1024)) if device.type == "cpu" else (128, (2048, 16384))
    crop = np.pad(image, [(0, side + size)] * 2 + [(0, 0)], "wrap")[: side + size - 1, : side + size - 1]
    matrix = whitening.projection(len(whitening.mean))[0] @ whitening.axes.T
    zca = torch.tensor(whitening.mean, device=device), torch.tensor(matrix, device=device)
    model, precision = values_of(estimator.model_.to(device)), product_precision(device)
    peers = {"plain torch": partial(baseline.infer, **model)}
    if shutil.which("g++"):
        name = f"torch.compile, {str(precision).removeprefix('torch.')}"
        peers[name] = baseline.compiled_inference(model, precision)
    for name, inference in peers.items():
        encode = partial(baseline.encode, crop, size, 1, zca, inference)
        yield name, 1e6 * min(best_seconds(partial(encode, chunk), repeats=1) for chunk in chunks) / side**2
