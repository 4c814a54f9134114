"""S3C as published, in plain float32 PyTorch: what every S3C speed ratio is taken against.

Nothing here comes from matrec, so the tests also use it as an oracle.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor

Parameters = dict[str, Tensor]
Inference = Callable[[Tensor], tuple[Tensor, Tensor]]
Rate = float | Tensor

SPIKE_RATES = [0.1] * 8 + [0.2] * 3 + [0.3] * 3 + [0.4] * 5
SLAB_RATES = [0.7] + [0.1] * 18
BATCH = 100


def normalise(patches: np.ndarray, device: torch.device | str = "cpu") -> Tensor:
    """Remove each patch's mean and contrast."""
    pixels = torch.from_numpy(patches).to(device).float()
    return (pixels - pixels.mean(1, keepdim=True)) / (pixels.var(1, correction=0, keepdim=True) + 10).sqrt()


def fit_zca(patches: np.ndarray) -> tuple[Tensor, Tensor]:
    """Return the mean and the ZCA matrix of normalised patches."""
    data = normalise(patches).double()
    values, vectors = torch.linalg.eigh(torch.cov(data.T, correction=0))
    return data.mean(0).float(), (vectors / (values + 0.1).sqrt() @ vectors.T).float()


def whiten(patches: np.ndarray, mean: Tensor, zca: Tensor) -> Tensor:
    """Turn raw patches into visible vectors."""
    return (normalise(patches, mean.device) - mean) @ zca


def update(
    v: Tensor, h: Tensor, s: Tensor, rates: tuple[Rate, Rate], W: Tensor, scaled: Tensor, *constants: Tensor
) -> tuple[Tensor, Tensor]:
    """One damped parallel update of s, then h. Products are in the precision of W and `scaled`, beta W."""
    (spike_rate, slab_rate), (own, bias, mu, alpha) = rates, constants

    def unexplained(code: Tensor) -> Tensor:
        return (v - code.to(W.dtype) @ W.T).to(W.dtype) @ scaled + own * code

    best = (alpha * mu + unexplained(h * s)) / (alpha + own)
    flips = (best * s < 0) & (best.abs() > s.abs() / 2)
    s = torch.lerp(s, torch.where(flips, -s / 2, best), slab_rate)
    odds = (unexplained(h * s) - own * s / 2) * s - alpha * (s - mu) ** 2 / 2 + bias
    return torch.lerp(h, torch.sigmoid(odds), spike_rate), s


def infer(v: Tensor, W: Tensor, b: Tensor, mu: Tensor, alpha: Tensor, beta: Tensor) -> tuple[Tensor, Tensor]:
    """Run the 19 updates, and return (h, s)."""
    scaled, constants = _prepared(W, b, mu, alpha, beta)
    h, s = torch.sigmoid(b).expand(len(v), -1), mu.expand(len(v), -1)
    for rates in zip(SPIKE_RATES, SLAB_RATES, strict=True):
        h, s = update(v, h, s, rates, W, scaled, *constants)
    return h, s


def compiled_inference(model: Parameters, precision: torch.dtype) -> Inference:
    """`infer` as a keen user would run it: products in `precision`, and each update under torch.compile."""
    step, (scaled, constants) = torch.compile(update, dynamic=False), _prepared(**model)
    W, scaled = model["W"].to(precision), scaled.to(precision)
    schedule = [
        tuple(map(model["W"].new_tensor, rates)) for rates in zip(SPIKE_RATES, SLAB_RATES, strict=True)
    ]

    def run(v: Tensor) -> tuple[Tensor, Tensor]:
        h, s = torch.sigmoid(model["b"]).repeat(len(v), 1), model["mu"].repeat(len(v), 1)
        for rates in schedule:
            h, s = step(v, h, s, rates, W, scaled, *constants)
        return h, s

    return run


def _prepared(W: Tensor, b: Tensor, mu: Tensor, alpha: Tensor, beta: Tensor) -> tuple[Tensor, list[Tensor]]:
    own = (beta * W * W).sum(0)
    return beta * W, [own, b + torch.log(alpha / (alpha + own)) / 2, mu, alpha]


def encode(
    image: np.ndarray, size: int, stride: int, zca: tuple[Tensor, Tensor], inference: Inference, chunk: int
) -> Tensor:
    """Return the mean of E[h] over every patch on a grid."""
    windows = np.lib.stride_tricks.sliding_window_view(image, (size, size, 3))[::stride, ::stride]
    patches = windows.reshape(-1, 3 * size * size).copy()
    chunks = (patches[start : start + chunk] for start in range(0, len(patches), chunk))
    return torch.stack([inference(whiten(part, *zca))[0].sum(0) for part in chunks]).sum(0).cpu() / len(
        patches
    )


def expected_log_joint(v: Tensor, h: Tensor, s: Tensor, on: Tensor, off: Tensor, model: Parameters) -> Tensor:
    """Average E[log p(v, h, s)], where a slab's variance is `on` when h = 1 and `off` when h = 0."""
    W, b, mu, alpha, beta = (model[name] for name in ("W", "b", "mu", "alpha", "beta"))
    spread = h * (s**2 + on) - (h * s) ** 2
    error = ((v - (h * s) @ W.T) ** 2).sum(1) + spread @ (W**2).sum(0)
    visible = len(W) * torch.log(beta / math.tau) / 2 - beta * error / 2
    slab = torch.log(alpha / math.tau) / 2 - alpha * (h * ((s - mu) ** 2 + on) + (1 - h) * off) / 2
    spike = b * h - torch.nn.functional.softplus(b)
    return (visible + (slab + spike).sum(1)).mean()


def bound(v: Tensor, model: Parameters) -> float:
    """Return the mean variational bound on log p(v): the expected log joint plus the entropy."""
    h, s = infer(v, **model)
    on, off = 1 / (model["alpha"] + model["beta"]), 1 / model["alpha"]
    slab = (h * on.log() + (1 - h) * off.log() + math.log(math.tau * math.e)) / 2
    spike = torch.special.entr(h) + torch.special.entr(1 - h)
    return float(expected_log_joint(v, h, s, on, off, model) + (slab + spike).sum(1).mean())


def learn(data: Tensor, units: int, seed: int = 0) -> Iterator[Parameters]:
    """Yield the model after each minibatch of 100, for ever."""
    rng = torch.Generator().manual_seed(seed)
    start = data[torch.randperm(len(data), generator=rng)[:units]].T
    one = torch.ones(units)
    model = {
        "W": start / start.norm(dim=0),
        "b": -4 * one,
        "mu": 0 * one,
        "alpha": one,
        "beta": torch.tensor(3.0),
    }
    while True:
        for rows in torch.randperm(len(data), generator=rng).split(BATCH):
            model = _ascend(data[rows], model)
            yield model


def _ascend(v: Tensor, model: Parameters, rate: float = 0.01) -> Parameters:
    h, s = infer(v, **model)
    free = {name: value.clone().requires_grad_() for name, value in model.items()}
    objective = expected_log_joint(v, h, s, 1 / (model["alpha"] + model["beta"]), 1 / model["alpha"], free)
    (objective - torch.sigmoid(free["b"]).mean() - free["beta"].mean() - free["alpha"].mean()).backward()
    step = {name: rate * value.grad for name, value in free.items() if value.grad is not None}
    W = model["W"]
    tangent = 10 * (step["W"] - (step["W"] * W).sum(0) * W)
    angle = tangent.norm(dim=0).clamp_min(1e-12)
    W = W * angle.cos() + tangent * angle.sin() / angle
    return {
        "W": W / W.norm(dim=0),
        "b": (model["b"] + step["b"]).clamp(-7, 0),
        "mu": model["mu"] + step["mu"],
        "alpha": (model["alpha"] + step["alpha"]).clamp_min(1e-3),
        "beta": (model["beta"] + 0.01 * step["beta"]).clamp_min(1e-3),
    }
