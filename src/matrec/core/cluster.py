"""Blocks of work on other machines, through joblib's Dask backend."""

from collections.abc import Callable, Iterator
from copy import copy
from functools import partial
from itertools import chain, cycle, islice
from typing import TypeVar

from matrec.core.errors import MatrecError
from matrec.core.progress import progress

S = TypeVar("S")
T = TypeVar("T")
R = TypeVar("R")

BLOCKS_PER_TASK = 4
CONNECT_SECONDS = 10


def map_on_cluster(
    address: str, function: Callable[[S, list[T]], list[R]], shared: S, blocks: Iterator[T], total: int
) -> Iterator[R]:
    """A result for each block, in order, from `function(shared, some blocks)`."""
    from joblib import Parallel, delayed, parallel_config

    try:
        from distributed import Client
    except ImportError:
        raise MatrecError("runtime.cluster needs Dask: install matrec with its `cluster` extra.") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise MatrecError(
            f"No Dask scheduler answers at {address} ({error}). Start one, or leave runtime.cluster empty."
        ) from error
    with client, parallel_config(backend="dask", client=client):
        # A copy for each worker, since tasks follow their data. Unlike scattered data, the result of a
        # task can be made again when its worker dies.
        send = partial(client.submit, copy, shared, pure=False)
        copies = [send(workers=[worker], allow_other_workers=True) for worker in client.nthreads()]
        tasks = iter(lambda: list(islice(blocks, BLOCKS_PER_TASK)), [])
        run = Parallel(n_jobs=-1, batch_size=1, return_as="generator")
        results = run(delayed(function)(*pair) for pair in zip(cycle(copies or [send()]), tasks))
        yield from progress(chain.from_iterable(results), "Features on the cluster", total)
