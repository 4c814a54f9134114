"""Variational EM for S3C, on large minibatches with a short E-step.

Left as they are, the few loud, noise-like patches would claim most of the dictionary, so they always
count less in the filters' gradient. A warm-up shapes the filters under a fixed prior, with those
patches shrunk. Refinement then fits every parameter, until the held-out bound stops improving.
"""

import math
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from matrec.core.checkpoint import Checkpoint
from matrec.core.parallel import parallel_map, single_threaded
from matrec.core.progress import progress
from matrec.core.settings import values_of
from matrec.core.storage import Storable
from matrec.s3c.gpu.launch import Replayed
from matrec.s3c.hardware import batch_factor, block_rows
from matrec.s3c.inference import Inference, variational_bound
from matrec.s3c.model import S3CModel
from matrec.s3c.settings import LearnSettings
from matrec.s3c.unrolled import Unrolled, adam_state, descend, starting_gains

History = dict[str, list[float]]

ROUNDS, WARM_UP_ROUNDS = 16, 12  # the held-out patches are scored after each round
BATCH, TUNING_BATCH = 1024, 32  # on a CPU; a GPU takes as many steps, on more patches
STEPS = 4  # of the E-step
RATE = 0.8  # of W, at first; 1 would move each filter to its own optimum for the batch
START_B, START_BETA, WARM_UP_BETA = -4.0, 3.0, 6.0
PRIOR_COUNT = 0.002  # imaginary activity of a standard slab, which keeps an unused unit defined
DEAD = 0.001  # a unit that is active less often


@dataclass(eq=False)
class Progress(Storable):
    """All that learning needs to go on from the end of a round."""

    model: S3CModel
    best: S3CModel  # by the held-out bound
    tuning: Tensor  # the E-step's gains, as an Adam state
    moments: Tensor  # (3, units), running means of E[h], E[h s] and E[h s^2]
    error: Tensor  # the running mean of E|v - W (h s)|^2
    history: History = field(default_factory=dict)


def learn_dictionary(
    patches: Tensor, held_out: Tensor, dropped_energy: float, settings: LearnSettings, seed: int
) -> tuple[S3CModel, History]:
    """Learn a model whose filters lie in the leading dimensions of the data.

    Parameters
    ----------
    patches : (patches, rank), whitened, on the device and in the precision to multiply in
    held_out : (patches, pixels) float32, whose first `rank` columns are those of `patches`
    dropped_energy : a training patch's mean squared length in the other dimensions

    Returns
    -------
    model : with W of shape (rank, units) and a scalar beta
    history : examples, bound, reconstruction_error, active_units and dead_units after each round
    """
    learner = _Learner(patches, held_out, dropped_energy, settings, seed)
    checkpoint = Checkpoint(patches.view(torch.uint8), held_out, dropped_energy, settings, seed)
    with single_threaded():
        saved = checkpoint.load()
        state = _moved(saved, patches.device) if saved else learner.start()
        for number in progress(range(len(state.history.get("bound", ())), ROUNDS), "S3C dictionary"):
            learner.run_round(state, number)
            learner.score(state, number)
            refined = state.history["bound"][WARM_UP_ROUNDS:]
            if len(refined) > 2 and max(refined[-2:]) < max(refined[:-2]) + settings.min_gain:
                break
            checkpoint.save(state)
    checkpoint.clear()
    return state.best, state.history


def _moved(state: Progress, device: torch.device) -> Progress:
    parts = values_of(state)
    return Progress(history=parts.pop("history"), **{name: part.to(device) for name, part in parts.items()})


class _Learner:
    def __init__(
        self, patches: Tensor, held_out: Tensor, dropped_energy: float, settings: LearnSettings, seed: int
    ) -> None:
        self.patches, self.held_out, self.dropped_energy = patches, held_out, dropped_energy
        self.settings, self.seed = settings, seed
        self.batches = max(2, round(settings.epochs * len(patches) / BATCH / ROUNDS))  # in a round
        self.batch, self.tuning_batch = (
            size * batch_factor(patches.device) for size in (BATCH, TUNING_BATCH)
        )
        self.tune = Replayed(self._tune)
        self.maximise = {warm_up: Replayed(partial(self._maximise, warm_up)) for warm_up in (True, False)}

    def start(self) -> Progress:
        """Filters start as training patches, with a little noise in case two are alike."""
        rng, units = np.random.default_rng([self.seed, ROUNDS]), self.settings.units
        chosen = self._draw(rng, units).float().T
        W = normalize(chosen + torch.from_numpy(rng.normal(0, 0.01, chosen.shape)).float().to(chosen), dim=0)
        one = W.new_ones(units)
        model = S3CModel(W.contiguous(), START_B * one, 0 * one, one, W.new_tensor(START_BETA))
        activity = torch.sigmoid(model.b)
        moments = torch.stack([activity, 0 * activity, activity])
        tuning = adam_state(starting_gains(STEPS).to(W.device))
        return Progress(model, model, tuning, moments, self.held_out.shape[1] / model.beta)

    def run_round(self, state: Progress, number: int) -> None:
        """Each round has random numbers of its own, so that a resumed run repeats an unbroken one."""
        rng, warm_up = np.random.default_rng([self.seed, number]), number < WARM_UP_ROUNDS
        drawn = self._draw(rng, self.batches * self.batch)
        if warm_up:
            drawn *= self._quietening(drawn)
        rates = [RATE * (1 - (number + index / self.batches) / ROUNDS) for index in range(self.batches)]
        model, tuning = list(values_of(state.model).values()), state.tuning
        if number in (0, WARM_UP_ROUNDS):  # the E-step meets patches of a new kind
            for few in drawn[: self.batch].split(self.tuning_batch):
                [tuning] = self.tune(few, tuning, *model)
        for index, rate in enumerate(torch.tensor(rates, device=drawn.device)):
            v = drawn[index * self.batch :][: self.batch]
            if index % 4 == 0 or not warm_up:
                [tuning] = self.tune(v[: self.tuning_batch], tuning, *model)
            step = self.maximise[warm_up]
            state.moments, state.error, *model = step(v, rate, tuning[0], state.moments, state.error, *model)
        state.model, state.tuning = S3CModel(*model), tuning

    def score(self, state: Progress, number: int) -> None:
        """Add a row to the history, by the published inference on the held-out patches."""
        model, (rank, _) = state.model, state.model.W.shape
        exact = Inference(model, self.patches.dtype)

        def measure(block: Tensor) -> Tensor:
            v, dropped = block[:, :rank], block[:, rank:]
            h, s = exact(v)
            missed = dropped.square().sum(1)
            outside = (dropped.shape[1] * torch.log(model.beta / math.tau) - model.beta * missed) / 2
            error = (v - (h * s) @ model.W.T).square().sum(1) + missed
            return torch.stack([variational_bound(v, model, h, s) + outside, error, h.sum(1)]).sum(1)

        blocks = self.held_out.split(block_rows(self.held_out.device))
        bound, error, active = torch.stack(list(parallel_map(measure, blocks))).sum(0).tolist()
        row = {
            "examples": (number + 1) * self.batches * self.batch,
            "bound": bound / len(self.held_out),
            "reconstruction_error": error / max(float(self.held_out.square().sum()), 1e-12),
            "active_units": active / len(self.held_out),
            "dead_units": int((state.moments[0] < DEAD).sum()),
        }
        if number < WARM_UP_ROUNDS or row["bound"] > max(state.history["bound"][WARM_UP_ROUNDS - 1 :]):
            state.best = model
        for name, value in row.items():
            state.history.setdefault(name, []).append(value)

    def _draw(self, rng: np.random.Generator, count: int) -> Tensor:
        rows = torch.from_numpy(np.resize(rng.permutation(len(self.patches)), count))
        return self.patches[rows.to(self.patches.device)]

    def _quietening(self, v: Tensor) -> Tensor:
        """The factor, of shape (patches, 1), that shrinks each patch to at most `loudness`."""
        return (self.settings.loudness / v.norm(dim=1, keepdim=True)).clamp_max(1)

    def _tune(self, v: Tensor, tuning: Tensor, *parameters: Tensor) -> list[Tensor]:
        """Move the E-step's gains up the bound, so that they follow the model as it changes."""
        model = S3CModel(*parameters)

        def loss(gains: Tensor) -> Tensor:
            h, s = Unrolled(model, v.dtype, gains)(v)
            bounds = variational_bound(v.float(), model, h.clamp(1e-6, 1 - 1e-6), s)
            return -torch.asinh(bounds / self.held_out.shape[1]).mean()  # no one patch may dominate

        return [descend(tuning, loss, 0.02)]

    def _maximise(
        self, warm_up: bool, v: Tensor, rate: Tensor, gains: Tensor, *state: Tensor
    ) -> list[Tensor]:
        """One EM step: a scaled gradient step in W, and the others in closed form from running means.

        `state`, like the result, is the running moments and error, and then the model's parameters.
        """
        moments, error, model = state[0], state[1], S3CModel(*state[2:])
        expect = partial(_expectations, Unrolled(model, v.dtype, gains))
        blocks = parallel_map(expect, v.split(block_rows(v.device)))
        codes, residuals, sums, errors = zip(*blocks, strict=True)
        h, hs, hss = torch.stack(sums).sum(0) / len(v)
        spread = h / (model.alpha + model.beta)  # from the variance of the active slabs
        moments = moments.lerp(torch.stack([h, hs, hss + spread]), 0.5)
        error = error.lerp(torch.stack(errors).sum() / len(v) + spread.sum() + self.dropped_energy, 0.5)

        count, first, second = moments.unbind()
        count, second = count + PRIOR_COUNT, second + PRIOR_COUNT
        gradient = (torch.cat(residuals) * self._quietening(v) ** 2).T @ torch.cat(codes)
        step = gradient.float().mul_(rate / len(v) * second.reciprocal())
        W = normalize(step.addcmul_(model.W, 1 - (step * model.W).sum(0)), dim=0)  # along the sphere
        beta = (self.held_out.shape[1] / error).clamp_max(self.settings.max_beta)
        if warm_up:
            return [moments, error, W, model.b, model.mu, model.alpha, beta.clamp_max(WARM_UP_BETA)]
        b, mu = torch.logit(count.clamp_max(0.5)), first / count
        return [moments, error, W, b, mu, 1 / (second / count - mu**2), beta]


def _expectations(inference: Unrolled, v: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """A block's codes and residuals, and its sums of (h, h s, h s^2) and of the squared error."""
    h, s = inference(v)
    missed = torch.addmm(v, (h * s).to(v.dtype), inference.W.T, alpha=-1)
    # The rare patch on which the short E-step diverges is left out.
    sound = missed.float().square().sum(1, keepdim=True) <= 2 * v.float().square().sum(1, keepdim=True) + 1
    code, residual = h.mul_(sound) * s, missed.mul_(sound)
    sums = torch.stack([h.sum(0), code.sum(0), s.mul_(code).sum(0)])
    error = residual.float().square().sum() + sums[2].sum() - code.square().sum()
    return code.to(v.dtype), residual, sums, error
