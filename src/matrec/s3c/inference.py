"""The published mean-field inference, and the bound that it raises."""

import math

import torch
from torch import Tensor
from torch.nn.functional import softplus

from matrec.core.errors import MatrecError
from matrec.s3c.fused import Fused, sigmoid, where
from matrec.s3c.model import S3CModel

Schedule = tuple[tuple[float, float], ...]  # the damping of (s, h) at each step

PUBLISHED: Schedule = ((0.7, 0.1), *[(0.1, 0.1)] * 7, *[(0.1, 0.2)] * 3, *[(0.1, 0.3)] * 3, *[(0.1, 0.4)] * 5)
REFLECTION = 0.5  # a slab that changes sign keeps at most this share of its size


@Fused
def update_slabs(field, h, s, constants):  # type: ignore[no-untyped-def]
    own, pull, variance, _curve, _bias, clip, slab_rate, _spike_rate = constants
    best = (field + own * h * s + pull) * variance
    limit = -clip * s
    best = where(best * s < limit * s, limit, best)
    s = s + slab_rate * (best - s)
    return h, s, h * s


@Fused
def update_spikes(field, h, s, constants):  # type: ignore[no-untyped-def]
    own, pull, _variance, curve, bias, _clip, _slab_rate, spike_rate = constants
    log_odds = (field + own * h * s + pull - curve * s) * s + bias
    h = h + spike_rate * (sigmoid(log_odds) - h)
    return h, s, h * s


class Inference:
    """Damped parallel updates of the slabs, then the spikes. Matrix products are in `precision`."""

    def __init__(self, model: S3CModel, precision: torch.dtype, schedule: Schedule = PUBLISHED) -> None:
        self.model = model
        self.synthesis = model.W.T.to(precision).contiguous()  # (units, pixels)
        self.analysis = (model.beta.reshape(-1, 1) * model.W).to(precision).contiguous()  # (pixels, units)
        own = model.evidence()
        total = model.alpha + own
        constants = torch.stack([own, model.alpha * model.mu, 1 / total, total / 2, model.log_odds(own)])
        rates = own.new_tensor([(REFLECTION, *step) for step in schedule])[..., None].expand(-1, -1, len(own))
        self.tables = torch.cat([constants.expand(len(rates), -1, -1), rates], dim=1)  # (steps, 8, units)

    def __call__(self, v: Tensor) -> tuple[Tensor, Tensor]:
        """Return (h, s), each (patches, units)."""
        v = v.to(self.analysis.dtype)
        h, s = torch.sigmoid(self.model.b).repeat(len(v), 1), self.model.mu.repeat(len(v), 1)
        code = (h * s).to(v.dtype)
        for table in self.tables:
            for update in (update_slabs, update_spikes):
                h, s, code = update(
                    torch.addmm(v, code, self.synthesis, alpha=-1) @ self.analysis, h, s, table
                )
        return h, s


def infer(patches: Tensor, model: S3CModel) -> tuple[Tensor, Tensor]:
    """Approximate the posterior by the published 19 steps, in the patches' precision and on their device.

    Parameters
    ----------
    patches : (patches, pixels), whitened, float32 or float64

    Returns
    -------
    h : (patches, units), the probability of each spike
    s : (patches, units), the mean of each slab, given its spike
    """
    patches = torch.as_tensor(patches)
    if patches.shape[1:] != model.W.shape[:1] or patches.dtype not in (torch.float32, torch.float64):
        raise MatrecError(
            f"Give whitened float32 or float64 patches of shape (patches, {len(model.W)}), "
            f"not {patches.dtype} of shape {tuple(patches.shape)}."
        )
    inference = Inference(model.to(patches), patches.dtype)
    h, s = zip(*map(inference, patches.split(512 if patches.is_cpu else 16384)), strict=True)
    return torch.cat(h), torch.cat(s)


def variational_bound(patches: Tensor, model: S3CModel, h: Tensor, s: Tensor) -> Tensor:
    """A lower bound on log p(v) for each patch, in nats, under the posterior (h, s) of `infer`."""
    own, beta = model.evidence(), model.beta.expand(len(model.W))
    residual = patches - (h * s) @ model.W.T
    visible = torch.log(beta / math.tau).sum() - residual.square() @ beta - (h * (1 - h) * s.square()) @ own
    slabs = h * (torch.log(model.alpha / (model.alpha + own)) - model.alpha * (s - model.mu).square())
    spikes = h * model.b - softplus(model.b) + torch.special.entr(h) + torch.special.entr(1 - h)
    return visible / 2 + (slabs / 2 + spikes).sum(1)
