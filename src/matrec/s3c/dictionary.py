"""The second step of S3C: from a sample to a dictionary and its fast encoder."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from matrec.core.device import resolve_device
from matrec.core.parallel import parallel_map, single_threaded
from matrec.s3c.encoder import fit_encoder
from matrec.s3c.hardware import product_precision
from matrec.s3c.learning import learn_dictionary
from matrec.s3c.projector import Projector
from matrec.s3c.sampling import Sample
from matrec.s3c.settings import LearnSettings, part_of

NOISE_VARIANCE = 0.1  # whitened axes with less are left to the model's noise
BLOCK = 2048  # patches to whiten at once


def learn_state(sample: Sample, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The fitted attributes of `S3C`. Of its settings, this reads `seed`, `device` and `LearnSettings`."""
    options, device = part_of(LearnSettings, settings), resolve_device(settings["device"])
    whitening, variances = sample.whitening, sample.whitening.whitened_variances()
    strong = int((variances > NOISE_VARIANCE).sum())
    rank = min(len(variances), 32 * max(1, math.ceil(strong / 32)))  # whole vector registers
    with single_threaded():
        project = Projector(whitening, rank, device, product_precision(device))
        blocks = np.split(sample.patches, range(BLOCK, len(sample.patches), BLOCK))
        patches = torch.cat(list(parallel_map(project, blocks, device=settings["device"])))
        held_out = Projector(whitening, len(variances), device, torch.float32)(sample.held_out)
        scored, dropped = held_out[: len(held_out) // 2], float(variances[rank:].sum())  # scored every round
        model, history = learn_dictionary(patches, scored, dropped, options, settings["seed"])
        gains, errors = fit_encoder(model, patches, held_out[:, :rank], options.encoder_error)
        filters = torch.from_numpy(whitening.axes[:, :rank]) @ model.W.cpu()
    return {
        "encoder_errors_": errors,
        "gains_": None if gains is None else gains.cpu(),
        "history_": history,
        "model_": replace(model.to("cpu"), W=filters),
        "rank_": rank,
        "whitening_": whitening,
    }
