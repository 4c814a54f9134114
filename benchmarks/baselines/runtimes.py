"""timm's network under OpenVINO and ONNX Runtime, each set up in the ways that can be its fastest."""

# ruff: noqa: E402

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import timm
import torch
from joblib import cpu_count

sys.modules["openvino_telemetry"] = None  # OpenVINO and NNCF then use their stubs, and send nothing
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import nncf
import onnxruntime
import openvino
from onnxruntime.quantization import quantize_dynamic

onnxruntime.disable_telemetry_events()

SIDE = 224
MEAN, STD = (123.675, 116.28, 103.53), np.float32([58.395, 57.12, 57.375]).reshape(3, 1, 1)

Network = Callable[[np.ndarray], np.ndarray]
SetUp = tuple[Network, int]  # with the threads that should call it


class MeanOfLevels(torch.nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.model = timm.create_model(name, pretrained=True, features_only=True, out_indices=(2, 3))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.cat([each.mean((2, 3)) for each in self.model(x)], dim=1)


def export(name: str, file: Path) -> Path:
    example = (torch.zeros(1, 3, SIDE, SIDE),)
    torch.onnx.export(MeanOfLevels(name).eval(), example, external_data=False, f=file, verbose=False)
    return file


def prepare(image: np.ndarray) -> np.ndarray:
    """With OpenCV's cheapest smooth resize, which does not antialias."""
    return cv2.dnn.blobFromImage(image, 1, (SIDE, SIDE), MEAN) / STD


def features(
    set_up: SetUp, items: Sequence[Any], read: Callable[[Any], np.ndarray] = np.asarray
) -> np.ndarray:
    network, threads = set_up
    with ThreadPoolExecutor(threads) as pool:
        return np.vstack(list(pool.map(lambda item: network(prepare(read(item))), items)))


def openvino_set_ups(file: Path, calibration: Sequence[np.ndarray] = ()) -> Iterator[SetUp]:
    """All cores on one photo, then a photo to each. With `calibration` photos, in NNCF's static int8."""
    model = openvino.Core().read_model(file)
    if calibration:
        photos = nncf.Dataset(calibration, prepare)
        model = nncf.quantize(
            model, photos, model_type=nncf.ModelType.TRANSFORMER, subset_size=len(calibration)
        )
    yield _requests(openvino.compile_model(model, "CPU")), 1
    streams = {"PERFORMANCE_HINT": "THROUGHPUT", "NUM_STREAMS": cpu_count()}
    yield _requests(openvino.compile_model(model, "CPU", streams)), 2 * cpu_count()


def onnxruntime_set_ups(file: Path, int8: bool = False) -> Iterator[SetUp]:
    """All cores on one photo, then a photo to each. `int8` is dynamic, for the matrix products."""
    if int8:
        quantize_dynamic(file, file := file.with_suffix(".int8.onnx"), ["MatMul"], per_channel=True)
    for inside, outside in ((cpu_count(), 1), (1, cpu_count())):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = inside
        session = onnxruntime.InferenceSession(file, options)
        yield (lambda x, session=session: session.run(None, {"x": x})[0]), outside


def _requests(compiled: Any) -> Network:
    own = threading.local()

    def infer(x: np.ndarray) -> np.ndarray:
        if not hasattr(own, "request"):
            own.request = compiled.create_infer_request()
        own.request.start_async(x)
        own.request.wait()
        return own.request.get_output_tensor().data.copy()

    return infer
