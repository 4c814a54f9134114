"""What the benchmark modules share: timing, photos, and the record of one comparison."""

import os
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from matrec.core.decode import read_image
from matrec.core.images import Image

T = TypeVar("T")

PHOTOS_VARIABLE = "MATREC_BENCHMARK_PHOTOS"


@dataclass
class Ratio:
    """One task, measured for a peer and for matrec in the same run. Lower values are better."""

    task: str
    peer: str
    peer_value: float
    our_value: float
    unit: str


def best_seconds(function: Callable[[], object], repeats: int = 3) -> float:
    """The best wall time of `repeats` calls, after one call to warm up."""
    function()
    return min(seconds(function) for _ in range(repeats))


def photos(count: int) -> list[Image]:
    """Photos spread evenly over the folder given by --photos, or else synthetic ones of 512 x 384."""
    if folder := os.environ.get(PHOTOS_VARIABLE):
        paths = sorted(path for path in Path(folder).rglob("*") if path.suffix.lower() in (".jpg", ".png"))
        return [read_image(paths[index]) for index in np.linspace(0, len(paths) - 1, count, dtype=int)]
    rng = np.random.default_rng(0)
    return [_cloud(rng) for _ in range(count)]


def _cloud(rng: np.random.Generator) -> Image:
    """Noise at many scales, mostly in brightness, as in a natural image."""
    octaves = (
        rng.normal(size=(3 << k, 4 << k, 1)) + rng.normal(0, 0.2, (3 << k, 4 << k, 3)) for k in range(8)
    )
    total = sum(cv2.resize(octave, (512, 384), interpolation=cv2.INTER_CUBIC) for octave in octaves)
    return np.clip(128 + 16 * total, 0, 255).astype(np.uint8)


def tiles(count: int, side: int = 64) -> list[Image]:
    """Squares cut from `photos`. Those of one photo follow each other, in 100 runs."""
    rng, sources = np.random.default_rng(0), photos(100)
    cut = []
    for index in range(count):
        photo = sources[index * len(sources) // count]
        top, left = (rng.integers(length - side + 1) for length in photo.shape[:2])
        cut.append(photo[top : top + side, left : left + side].copy())
    return cut


def in_new_process(function: Callable[..., T], *arguments: object) -> tuple[T, float]:
    """`function(*arguments)`, and the peak memory in MB of that process or of any that it started."""
    with ProcessPoolExecutor(1, mp_context=get_context("forkserver")) as pool:
        return pool.submit(_with_peak_memory, function, arguments).result()


def _with_peak_memory(function: Callable[..., T], arguments: tuple[object, ...]) -> tuple[T, float]:
    result = function(*arguments)
    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return result, peak / (2**20 if sys.platform == "darwin" else 2**10)


def seconds(function: Callable[..., object], *arguments: object) -> float:
    """The wall time of one call."""
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start
