"""The bytes that S3C's CUDA path moves and the work that it launches, counted without a GPU.

Every torch operation but a view counts as one kernel that reads its arguments and writes its results.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from benchmarks.harness import photos
from matrec.core.runtime import use_runtime
from matrec.patches.whitening import Whitening
from matrec.s3c import encoder, hardware, learning
from matrec.s3c.coding import Pooling
from matrec.s3c.estimator import S3C
from matrec.s3c.fused import Fused
from matrec.s3c.gpu.launch import Replayed
from matrec.s3c.model import S3CModel
from matrec.s3c.unrolled import starting_gains

PIXELS, RANK, UNITS = 432, 192, 1600  # as on FMD at patch 12
CARD = torch.device("cuda")


class Counter(TorchDispatchMode):
    bytes = kernels = launches = 0

    def __torch_dispatch__(self, operation: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = operation(*args, **kwargs or {})
        if not operation.is_view and "empty" not in operation.__name__:
            self.add(*tree_leaves([args, result]))
        return result

    def add(self, *moved: Any) -> None:
        self.kernels, self.launches = self.kernels + 1, self.launches + 1
        self.bytes += sum(min(t.nbytes, t.untyped_storage().nbytes()) for t in moved if isinstance(t, Tensor))


def run() -> Iterator[dict[str, object]]:
    for inference in ("fast", "exact"):
        plain, fused = _encoding(inference, fuse=False), _encoding(inference, fuse=True)
        sizes = (f"{count.bytes / hardware.block_rows(CARD) / 1e3:,.0f} KB" for count in (plain, fused))
        yield _row(f"Bytes a patch, {inference} encoding", *sizes)
        yield _row(f"Launches a batch, {inference} encoding", plain.launches, fused.launches)
    count = _learning()
    yield _row("Launches to learn, without and with graphs", f"{count.kernels:,}", f"{count.launches:,}")


def _row(name: str, plain: object, ours: object) -> dict[str, object]:
    return {"Counted": name, "Operation by operation": plain, "As run": ours}


def _encoding(inference: str, fuse: bool) -> Counter:
    estimator, counter = S3C(inference=inference, device="cpu"), Counter()
    estimator.whitening_ = Whitening(np.zeros(PIXELS), np.eye(PIXELS), np.ones(PIXELS), 0.1)
    estimator.model_ = S3CModel(torch.ones(PIXELS, UNITS), -4, 0, 1, 3)  # type: ignore[arg-type]
    estimator.rank_, estimator.gains_ = RANK, starting_gains(3)
    estimator._prepare()
    pieces = list(estimator._coder._pieces(photos(8)))

    def kernel(field: Tensor, h: Tensor, s: Tensor, *others: Tensor | None) -> None:
        counter.add(field, h, s, *others, field, h, s)

    with (
        patch.object(hardware, "has_bf16", lambda _: True),
        patch.object(Fused, "kernel", lambda *_: fuse and kernel),
    ):
        engine = estimator._engine(torch.device("meta"))
        with counter:
            engine.sums(pieces, Pooling(estimator.patch, 1, False))  # type: ignore[attr-defined]
    return counter


def _learning() -> Counter:
    """Sizes do not change the count, so a tiny model learns on the CPU, with the batches of a card."""
    counter, real_kernel = Counter(), Fused.kernel

    def replay(self: Replayed, *arguments: Tensor) -> Sequence[Tensor]:
        before = counter.launches
        results = self.step(*arguments)
        counter.launches = before + len(arguments) + 1 + len(results)  # copies in, the graph, copies out
        return results

    def kernel(self: Fused, device: torch.device) -> Any:
        counter.add()
        return real_kernel(self, device)

    estimator = S3C(patch=1, units=4, min_gain=0, encoder_error=1, device="cpu")
    sample = estimator.sample(photos(3) * 100)
    with ExitStack() as stack, use_runtime(workers=1):
        for module in learning, encoder:
            stack.enter_context(patch.object(module, "block_rows", lambda _: hardware.block_rows(CARD)))
            stack.enter_context(patch.object(module, "batch_factor", lambda _: hardware.batch_factor(CARD)))
        with patch.object(Replayed, "__call__", replay), patch.object(Fused, "kernel", kernel), counter:
            estimator.learn(sample)
    return counter
