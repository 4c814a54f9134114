"""The default frozen features beside OpenVINO and ONNX Runtime, with all cores on both sides."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import yaml

from benchmarks.baselines import runtimes
from benchmarks.harness import Ratio, best_seconds, photos
from matrec import FrozenFeatures, load_model
from matrec.core.images import Image
from matrec.deep.settings import DEFAULT_BACKBONE

PHOTOS, LARGE_PHOTOS = 64, 16
QUICK = Path(__file__).parents[1] / "presets/quick.yaml"


def run() -> Iterator[Ratio]:
    images = photos(PHOTOS)
    with tempfile.TemporaryDirectory() as name:
        graph = runtimes.export(DEFAULT_BACKBONE, Path(name) / "backbone.onnx")
        yield from decoded_photos(graph, images)
        yield from large_jpegs(graph, images)


def decoded_photos(graph: Path, images: list[Image]) -> Iterator[Ratio]:
    """From decoded photos to pooled features. Each peer counts in the faster of its set-ups."""
    peers = {
        "OpenVINO": runtimes.openvino_set_ups(graph),
        "OpenVINO, static int8": runtimes.openvino_set_ups(graph, images[::8]),
    }
    if "OV_CPU_MAX_ISA" not in os.environ:  # ONNX Runtime cannot be held to an instruction set
        peers["ONNX Runtime"] = runtimes.onnxruntime_set_ups(graph)
        peers["ONNX Runtime, dynamic int8"] = runtimes.onnxruntime_set_ups(graph, int8=True)
    default, quick = (
        _milliseconds(FrozenFeatures(device="cpu", **pooling).transform, images)
        for pooling in ({}, yaml.safe_load(QUICK.read_text())["pooling"])
    )
    times = {peer: _fastest(set_ups, images) for peer, set_ups in peers.items()}
    for peer, time in times.items():
        yield Ratio("Default features", peer, time, default, "ms/photo")
    yield Ratio(
        "Features of the `quick` preset", "OpenVINO at 224 pixels", times["OpenVINO"], quick, "ms/photo"
    )


def large_jpegs(graph: Path, images: list[Image]) -> Iterator[Ratio]:
    """Each file is a mosaic of the photos. The peer's time leaves out its classifier."""
    files = [graph.with_name(f"{number}.jpg") for number in range(LARGE_PHOTOS)]
    cells = np.stack([cv2.resize(image, (504, 378)) for image in images])
    for number, file in enumerate(files):
        mosaic = np.roll(cells, number, axis=0).reshape(8, 8, 378, 504, 3).swapaxes(1, 2)
        cv2.imwrite(file, mosaic.reshape(3024, 4032, 3)[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 90])
    ours = _milliseconds(load_model(_train(graph.parent, images), "cpu").predict, files)
    task = f"12-megapixel JPEG of {files[0].stat().st_size / 1e6:.1f} MB to label"
    read = partial(cv2.imread, flags=cv2.IMREAD_COLOR_RGB)
    for manner, set_up in zip(("a loop", "threads"), runtimes.openvino_set_ups(graph), strict=True):
        time = _milliseconds(partial(runtimes.features, set_up, read=read), files)
        yield Ratio(task, f"OpenCV and OpenVINO in {manner}", time, ours, "ms/photo")


def _train(folder: Path, images: list[Image]) -> Path:
    for number, image in enumerate(images):
        (kind := folder / "photos" / "ab"[2 * number // len(images)]).mkdir(parents=True, exist_ok=True)
        cv2.imwrite(kind / f"{number}.png", image[..., ::-1])
    command = [sys.executable, "-c", "import matrec.cli; matrec.cli.main()", "train", folder / "photos"]
    subprocess.run([*command, "--out", folder / "model"], check=True, capture_output=True)
    return folder / "model"


def _fastest(set_ups: Iterable[runtimes.SetUp], images: list[Image]) -> float:
    return min(_milliseconds(partial(runtimes.features, set_up), images) for set_up in set_ups)


def _milliseconds(function: Callable[[Sequence], object], items: Sequence) -> float:
    return 1e3 * best_seconds(lambda: function(items), 2) / len(items)
