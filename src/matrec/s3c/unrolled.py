"""A few unrolled mean-field steps with fitted gains: the E-step of learning, and the fast encoder."""

from collections.abc import Callable

import torch
from torch import Tensor

from matrec.s3c.fused import Fused, sigmoid
from matrec.s3c.model import S3CModel

LEAST_ENERGY = 1e-6  # of a reconstruction, so that an empty code is not divided by


@Fused
def first_step(field, h, s, constants):  # type: ignore[no-untyped-def]
    """`later_step` from h = s = 0, reading neither."""
    _keep, gain, _own, pull, curve, bias, _carry, mix = constants
    s = gain * field + pull
    h = mix * sigmoid(curve * s * s + bias)
    return h, s, h * s


@Fused
def later_step(field, h, s, constants):  # type: ignore[no-untyped-def]
    keep, gain, own, pull, curve, bias, carry, mix = constants
    s = (keep + own * h) * s + gain * field + pull
    h = carry * h + mix * sigmoid(curve * s * s + bias)
    return h, s, h * s


class Unrolled:
    """Inference in ``2 * steps - 1`` matrix products, for a model with unit columns and a scalar beta.

    Parameters
    ----------
    gains : (steps, 8, 1) or (steps, 8, units)
        With 0, 1, 1, 1, 1, 0, 0, 1, a step sets every unit to its own optimum.
    """

    def __init__(self, model: S3CModel, precision: torch.dtype, gains: Tensor) -> None:
        self.W = model.W.to(precision)
        total = model.alpha + model.beta
        keep, field, own, pull, curve, bias, carry, mix = gains.expand(-1, -1, len(total)).unbind(1)
        carry = carry.clamp(0, 0.99)
        rows = [
            keep,
            field * model.beta / total,
            own * model.beta / total,
            pull * model.alpha * model.mu / total,
            curve * total / 2,
            4 * bias + model.log_odds(model.beta),  # log odds move further than the other gains
            carry,
            mix.clamp_min(0.01).minimum(1 - carry),  # so that h stays a probability
        ]
        self.tables = torch.stack(rows, dim=1)  # (steps, 8, units)

    def __call__(self, v: Tensor) -> tuple[Tensor, Tensor]:
        """Return (h, s), each (patches, units)."""
        v = v.to(self.W.dtype)
        first, *later = self.tables
        h, s = first.new_empty(2, len(v), self.W.shape[1])
        h, s, code = first_step(v @ self.W, h, s, first)
        for table in later:
            # Units that switch on together overshoot, by more in some patches than in others.
            # Shrinking each code to its best fit lets the steps be long.
            guess = code @ self.W.T
            share = ((guess * v).sum(1, True) / (guess * guess).sum(1, True).add_(LEAST_ENERGY)).clamp(0, 1)
            h, s, code = later_step(torch.addcmul(v, share, guess, value=-1) @ self.W, h, s, table, share)
        return h, s


def starting_gains(steps: int) -> Tensor:
    """Cautious gains of shape (steps, 8, 1) to fit from, for two steps or more."""
    first = [0.0, 0.5, 1.0, 1.0, 0.6, 0.5, 0.0, 0.3]
    middle = [0.4, 0.4, 0.8, 0.7, 0.65, 0.2, 0.5, 0.5]
    last = [0.5, 0.7, 0.5, 0.7, 0.65, 0.0, 0.2, 0.8]
    return torch.tensor([first, *[middle] * (steps - 2), last])[..., None]


def adam_state(values: Tensor) -> Tensor:
    """Stack values on the two zero moments of their gradient."""
    return torch.stack([values, torch.zeros_like(values), torch.zeros_like(values)])


def descend(state: Tensor, loss: Callable[[Tensor], Tensor], rate: float | Tensor) -> Tensor:
    """One step of Adam along the gradient's direction. Its state is a tensor, so it can be saved."""
    values, mean, square = state
    with torch.enable_grad():
        free = values.clone().requires_grad_()
        (gradient,) = torch.autograd.grad(loss(free), free)
    gradient = gradient / gradient.norm().clamp_min(1e-20)
    mean, square = mean.lerp(gradient, 0.2), square.lerp(gradient.square(), 0.05)
    return torch.stack([values - rate * mean / (square.sqrt() + 1e-8), mean, square])
