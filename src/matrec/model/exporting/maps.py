"""A model learned from masks as an ONNX graph, which maps an image of any size in one piece."""

from typing import Any

import onnx
import torch
from torch import Tensor, nn

from matrec.core.errors import MatrecError
from matrec.deep.graph import traced
from matrec.maps.tiling import CELL
from matrec.model.exporting.graph import Graph, Value
from matrec.model.exporting.pixels import indices_below, length_of, region_of, scaled


class _Scores(nn.Module):
    def __init__(self, backbones: list[nn.Module], network: nn.Module) -> None:
        super().__init__()
        self.backbones, self.network = nn.ModuleList(backbones), network

    def forward(self, pixels: Tensor) -> Tensor:
        dense = [level.map for backbone in self.backbones for level in backbone(pixels)]
        return torch.cat(self.network(pixels, dense), dim=1)


def map_graph(segmenter: Any, method: str, region: tuple[float, float, float, float]) -> onnx.ModelProto:
    """From `image` to `probabilities` (batch, height, width, classes) and `familiarity` (batch,)."""
    parts = getattr(segmenter.extractor, "parts_", [segmenter.extractor])
    if segmenter.windowed_ or not all(hasattr(part, "backbone_module") for part in parts):
        raise MatrecError(
            f"A map by {method} cannot be exported. Use it through `matrec predict --map` or "
            "`matrec.load_model`, or train it with frozen on a convolutional backbone, as the default is."
        )
    module = _Scores([part.backbone_module((1, 2, 3, 4)) for part in parts], segmenter.network())
    rows, columns = (CELL * torch.export.Dim(name, min=1) for name in ("rows", "columns"))
    example = torch.zeros(2, 3 * CELL, 5 * CELL, 3, dtype=torch.uint8)
    scoring = traced(module, (example,), ["pixels"], [{0: torch.export.Dim.DYNAMIC, 1: rows, 2: columns}])

    g, classes = Graph(), len(segmenter.classes_)
    pixels = image = region_of(
        g, g.input("image", onnx.TensorProto.UINT8, ["batch", "height", "width", 3]), region
    )
    if segmenter.scale < 1:
        pixels = scaled(g, image, segmenter.scale)
    scores = g.inline(scoring, {"pixels": _mirrored(g, _mirrored(g, pixels, 1), 2)})
    scores = g.Slice(
        scores, [0, 0], g.Concat(length_of(g, pixels, 1), length_of(g, pixels, 2), axis=0), [2, 3]
    )
    probabilities = g.Slice(scores, [0], [classes], [1])
    if segmenter.scale < 1:
        size = g.Concat(
            length_of(g, image, 0), [classes], length_of(g, image, 1), length_of(g, image, 2), axis=0
        )
        probabilities = g.Resize(probabilities, Value(g, ""), Value(g, ""), size, mode="linear")
    shape: list[int | str] = ["batch", "map_height", "map_width", classes]
    g.output("probabilities", g.Transpose(probabilities, perm=[0, 2, 3, 1]), shape)
    g.output("familiarity", g.ReduceMean(g.Gather(scores, classes, axis=1), [1, 2], keepdims=0), ["batch"])
    return g.model()


def _mirrored(g: Graph, pixels: Value, axis: int) -> Value:
    """As `matrec.maps.tiling.padded`, along one axis."""
    length = length_of(g, pixels, axis)
    places = g.Mod(indices_below(g, (length + (CELL - 1)) / CELL * CELL), length * 2)
    return g.Gather(pixels, g.Min(places, length * 2 - 1 - places), axis=axis)
