"""Fitting the fast encoder: the fewest unrolled steps that come close enough to exact inference."""

from functools import partial
from math import isqrt

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy

from matrec.core.parallel import parallel_map, single_threaded
from matrec.s3c.gpu.launch import Replayed
from matrec.s3c.hardware import batch_factor, block_rows
from matrec.s3c.inference import Inference
from matrec.s3c.model import S3CModel
from matrec.s3c.unrolled import Unrolled, adam_state, descend, starting_gains

DEPTHS = (3, 4, 6, 9)
PATCHES, BATCH, PASSES, RATE = 8192, 64, 4, 0.03


def fit_encoder(
    model: S3CModel, patches: Tensor, held_out: Tensor, tolerance: float
) -> tuple[Tensor | None, dict[int, float]]:
    """Fit ever deeper encoders to the exact E[h], until one errs by at most `tolerance`.

    Parameters
    ----------
    patches, held_out : (patches, dimensions), shuffled, in the precision to multiply in

    Returns
    -------
    gains : (steps, 8, units), or None if no depth is close enough and exact inference must serve
    errors : for each depth tried, |fast h - exact h| / |exact h| over the held-out patches
    """
    errors: dict[int, float] = {}
    with single_threaded():
        patches = patches[:PATCHES]
        exact = Inference(model, patches.dtype)
        targets, wanted = (_spikes(exact, part) for part in (patches, held_out))
        for steps in DEPTHS:
            gains = _fit_gains(model, patches, targets, steps)
            found = _spikes(Unrolled(model, patches.dtype, gains), held_out)
            errors[steps] = float((found - wanted).norm() / wanted.norm())
            if errors[steps] <= tolerance:
                return gains, errors
    return None, errors


def _spikes(inference: Inference | Unrolled, patches: Tensor) -> Tensor:
    return torch.cat([h for h, _ in parallel_map(inference, patches.split(block_rows(patches.device)))])


def _fit_gains(model: S3CModel, patches: Tensor, targets: Tensor, steps: int) -> Tensor:
    """Minimise the cross-entropy. A gain is a part that all units share, plus a slower part of its own."""

    def gains(parts: Tensor) -> Tensor:
        return parts[..., :1] + parts[..., 1:] / 2

    def loss(v: Tensor, target: Tensor, parts: Tensor) -> Tensor:
        h, _ = Unrolled(model, v.dtype, gains(parts))(v)
        return binary_cross_entropy(h * (1 - 2e-6) + 1e-6, target)

    @Replayed
    def step(v: Tensor, target: Tensor, state: Tensor, rate: Tensor) -> list[Tensor]:
        return [descend(state, partial(loss, v, target), rate)]

    # Batches four times as large fit as well in half as many steps, at twice the rate.
    size, boost = BATCH * (factor := batch_factor(patches.device)), isqrt(factor)
    shared = starting_gains(steps).to(patches.device)
    state = adam_state(torch.cat([shared, shared.new_zeros(steps, 8, len(model.b))], dim=2))
    batches = boost * PASSES * list(zip(patches.split(size), targets.clamp(0, 1).split(size), strict=True))
    rates = [boost * RATE * min(1, 2 - 2 * number / len(batches)) for number in range(len(batches))]
    for batch, rate in zip(batches, state.new_tensor(rates), strict=True):
        [state] = step(*batch, state, rate)
    return gains(state[0])
