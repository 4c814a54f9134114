"""Learning a dictionary at patch 12, beside the published recipe when that is given three times as long.

Both have the same patches, whitening and cores, and the baseline's code scores both on unseen patches.
"""

import time
from collections.abc import Iterator

import torch

from benchmarks.baselines import s3c as baseline
from benchmarks.harness import photos, seconds
from matrec.core.settings import values_of
from matrec.s3c.estimator import S3C

PATIENCE = 3


def run() -> Iterator[dict[str, object]]:
    estimator, images = S3C(patch=12, device="cpu"), photos(400)
    sample, unseen = (
        estimator.sample(images[1::4] + images[2::4] + images[3::4]),
        estimator.sample(images[::4]),
    )
    whitening = sample.whitening
    zca = (
        torch.tensor(whitening.mean),
        torch.tensor(whitening.projection(len(whitening.mean))[0] @ whitening.axes.T),
    )

    def row(name: str, took: float, examples: float, model: baseline.Parameters) -> dict[str, object]:
        bound = baseline.bound(baseline.whiten(unseen.patches[:1024], *zca), model)
        return {
            "Learner": name,
            "Time": f"{took:.1f} s",
            "Examples": f"{examples:,}",
            "Held-out bound, nats": f"{bound:.1f}",
        }

    S3C(patch=2, units=8, samples=64, device="cpu").fit(images[:1])  # compiles the loops
    ours = seconds(estimator.learn, sample)
    yield row(
        "matrec, with its encoder", ours, estimator.history_["examples"][-1], values_of(estimator.model_)
    )

    start = time.perf_counter()
    for steps, model in enumerate(baseline.learn(baseline.whiten(sample.patches, *zca), estimator.units), 1):
        if (took := time.perf_counter() - start) > PATIENCE * ours:
            yield row("The published recipe in plain torch", took, steps * baseline.BATCH, model)
            return
