"""Joins a model's parts into one ONNX graph, and checks that graph against the model."""

import json
import os
from typing import Any

import numpy as np
import onnx

from matrec import __version__
from matrec.core.errors import MatrecError
from matrec.core.estimator import Combination
from matrec.core.images import Image
from matrec.data.settings import CropSettings
from matrec.model.exporting import head
from matrec.model.exporting.graph import Graph, Value
from matrec.model.exporting.maps import map_graph
from matrec.model.exporting.pixels import pieces, square
from matrec.model.map_model import MapModel
from matrec.model.model import Model

TOLERANCE = 0.03  # of a probability
PROBE_SIZES = (240, 320), (333, 257), (700, 1100)


def to_onnx(model: Model) -> onnx.ModelProto:
    """The graph from `image`, uint8 (batch, height, width, 3), to `probabilities` and `familiarity`."""
    g, crop = Graph(), CropSettings(**model.crop)
    image = g.input("image", onnx.TensorProto.UINT8, ["batch", "height", "width", 3])
    features = _features(g, pieces(g, image, crop), model.extractor, model.method)
    if crop.tiles:
        shape = g.Concat([crop.tiles**2, -1], g.Gather(g.Shape(features), [1]), axis=0)
        features = g.ReduceMean(g.Reshape(features, shape), [0], keepdims=0)
    g.output(
        "probabilities", head.probabilities(g, features, model.classifier), ["batch", len(model.classes_)]
    )
    g.output("familiarity", head.familiarity(g, features, model.novelty), ["batch"])
    return g.model()


def _features(g: Graph, pixels: Value, extractor: Any, method: str) -> Value:
    if isinstance(extractor, Combination):
        return g.Concat(*(_features(g, pixels, part, method) for part in extractor.parts_), axis=1)
    if not hasattr(extractor, "onnx_graph"):
        raise MatrecError(
            f"{method} cannot be exported: {type(extractor).__name__} has no ONNX form. Use this model "
            "through `matrec predict` or `matrec.load_model`, or train one that can be exported: "
            "frozen, multer, dep, deep-ten or resnet."
        )
    graph, share = extractor.onnx_graph(), getattr(extractor, "test_crop", 1.0)
    sides = {each.name: int(each.name.removeprefix("pixels_")) for each in graph.graph.input}
    return g.inline(graph, {name: square(g, pixels, side, share) for name, side in sides.items()})


def export(model: Any) -> tuple[bytes, float]:
    """The checked file's content, and the largest difference of a probability from the model's."""
    proto = (
        map_graph(model.extractor, model.method, model.crop["region"])
        if isinstance(model, MapModel)
        else to_onnx(model)
    )
    if sum(tensor.ByteSize() for tensor in proto.graph.initializer) > onnx.checker.MAXIMUM_PROTOBUF:
        raise MatrecError("One ONNX file holds at most 2 GB. Train with fewer or smaller backbones.")
    proto.producer_name, proto.producer_version = "matrec", __version__
    facts = {"classes": model.classes_.tolist(), "method": model.method}
    facts |= {"threshold": model.threshold or 0.0, "familiarity_threshold": model.novelty.limit_}
    if model.levels:
        facts["levels"] = model.levels
    onnx.helper.set_model_props(proto, {key: json.dumps(value) for key, value in facts.items()})
    content = proto.SerializeToString()
    return content, _check(content, model)


def open_session(content: bytes | str) -> Any:
    """An ONNX Runtime session on the CPU, with the runtime's telemetry off."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])


def _check(content: bytes, model: Any) -> float:
    session, largest = open_session(content), 0.0
    for image in map(_probe, PROBE_SIZES):
        found = session.run(["probabilities", "familiarity"], {"image": image[None]})
        if not isinstance(model, MapModel):
            _, probabilities, familiarity, _ = model.explain(model.transform([image]))
        else:
            probabilities, familiarity = model.outputs(image)
        gap = np.abs(found[0] - probabilities).max(axis=-1).mean()  # of a map, the mean over its pixels
        drift = np.abs(found[1] - familiarity).max() / max(1, np.abs(familiarity).max())
        if not (gap <= TOLERANCE and drift <= TOLERANCE):
            raise MatrecError(
                f"The ONNX graph does not match the model: on a test picture, a probability differs by "
                f"{gap:.3f} and familiarity by {drift:.3f}. Nothing was written. Use `matrec predict`."
            )
        largest = max(largest, float(gap))
    return largest


def _probe(size: tuple[int, int]) -> Image:
    """Coloured noise with the spectrum of a natural picture."""
    rng = np.random.default_rng(size)
    frequency = np.hypot(np.fft.fftfreq(size[0])[:, None], np.fft.rfftfreq(size[1]))
    spectrum = np.fft.rfft2(rng.normal(size=(3, *size))) / (frequency + 0.01)
    planes = np.fft.irfft2(spectrum, size).transpose(1, 2, 0) @ (1 + rng.normal(0, 0.4, (3, 3)))
    return (128 + 45 * planes / planes.std()).clip(0, 255).astype(np.uint8)
