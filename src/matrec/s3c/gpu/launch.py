"""Launching little work on a CUDA card: one kernel for an update, and one graph for a step of learning."""

import warnings
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor

Step = Callable[..., Sequence[Tensor]]


@cache
def cuda_kernel(update: Callable[..., Any], device: torch.device) -> Callable[..., None] | None:
    """`update` as a Triton kernel, or None if Triton does not work here. It needs Linux and a C compiler."""
    try:
        from matrec.s3c.gpu.kernel import launch, translate

        kernel: Callable[..., None] = partial(launch, translate(update))
        kernel(*(torch.ones(8, 16, device=device) for _ in range(4)), None)
    except Exception as error:
        warnings.warn(f"S3C runs several times slower, since Triton failed: {error}", stacklevel=1)
        return None
    return kernel


class Replayed:
    """A function from tensors to tensors, which on CUDA is recorded as a graph and then replayed.

    The function must do the same operations whatever the values, and neither change its arguments
    nor exchange anything with the host.
    """

    def __init__(self, step: Step) -> None:
        self.step = step
        self.recorded: dict[tuple[torch.Size, ...], Step] = {}

    def __call__(self, *arguments: Tensor) -> Sequence[Tensor]:
        if not arguments[0].is_cuda:
            return self.step(*arguments)
        shapes = tuple(argument.shape for argument in arguments)
        with torch.cuda.device(arguments[0].device):
            if shapes not in self.recorded:
                self.recorded[shapes] = record(self.step, arguments)
            return self.recorded[shapes](*arguments)


def record(step: Step, examples: Sequence[Tensor]) -> Step:
    """Record `step` for arguments of these shapes."""
    inputs = [example.clone() for example in examples]
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        step(*inputs)  # compiles kernels and makes cuBLAS's workspace, which a recording cannot
    with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
        outputs = step(*inputs)

    def replay(*arguments: Tensor) -> list[Tensor]:
        for target, argument in zip(inputs, arguments, strict=True):
            target.copy_(argument)
        graph.replay()
        return [output.clone() for output in outputs]

    return replay
