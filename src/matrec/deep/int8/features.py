"""Frozen features of a ConvNeXt in int8. Opening and running them imports neither torch nor scikit-learn."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from matrec.core.errors import MatrecError
from matrec.core.images import Image, as_images
from matrec.core.parallel import parallel_map
from matrec.core.settings import settings
from matrec.core.storage import Storable
from matrec.deep.int8.layers import Stages
from matrec.deep.int8.machine import Program
from matrec.deep.int8.resize import resize
from matrec.deep.int8.rounding import round_network
from matrec.deep.int8.unrounding import float_weights
from matrec.deep.pooling import Level, extreme_columns, pool, views_of
from matrec.deep.settings import DEFAULT_BACKBONE
from matrec.deep.weights import default_arrays, read_weights

if TYPE_CHECKING:
    import onnx

    from matrec.deep.backbone import Backbone

ARCHITECTURES = ("convnext_tiny", "convnext_small")
CHANNELS = (96, 192, 384, 768)  # of their levels


def has_kernels(backbone: str) -> bool:
    return backbone.partition(".")[0] in ARCHITECTURES


def rounded_stages(backbone: str, source: str | None) -> Stages:
    if not has_kernels(backbone):
        raise MatrecError(
            f"precision=int8 is for {' and '.join(ARCHITECTURES)}, not for {backbone}. Use precision=auto."
        )
    if backbone == DEFAULT_BACKBONE and not source:
        return round_network(default_arrays())
    from matrec.deep.backbone import Backbone  # converts other layouts of a file, and checks it

    state = Backbone(backbone, [4], 32, read_weights(backbone, source)).model.state_dict()
    return round_network({key: value.numpy() for key, value in state.items()})


@settings
class Int8Features(Storable):
    """A fitted `BackboneFeatures` in int8. It runs on the CPU, one photo to a thread."""

    backbone: str
    stages: Stages
    sizes: tuple[int, ...]
    levels: tuple[int, ...]
    statistics: tuple[str, ...]
    flip: bool

    def transform(self, X: Any) -> np.ndarray:
        """Features of shape (images, dimensions)."""
        images = as_images(X)
        rows = parallel_map(lambda index: self.encode(images[index]), range(len(images)), "Frozen features")
        return np.vstack(list(rows))

    def encode(self, image: Image) -> np.ndarray:
        """One image's features, of shape (1, dimensions)."""
        try:
            networks = self._idle.pop()
        except IndexError:
            networks = {size: _Network(self.stages, (size, size), self.levels) for size in self.sizes}
        squares = [resize(image, size) for size in self.sizes]
        views = [
            view for square in squares for view in ([square, square[:, ::-1]] if self.flip else [square])
        ]
        levels = ([Level(x.transpose(2, 0, 1)[None]) for x in networks[len(view)](view)] for view in views)
        row = pool(levels, self.statistics)
        self._idle.append(networks)
        return row

    def dense(self, image: Image, levels: Sequence[int] = (1, 2, 3, 4)) -> list[np.ndarray]:
        """The maps (h, w, D) of `levels`, lowest first, at the image's own size."""
        return _Network(self.stages, image.shape[:2], levels)(image)

    def views(self) -> dict[str, np.ndarray]:
        depths = [self.stages[level - 1][-1].affine.shape[1] for level in sorted(set(self.levels))]
        return views_of(
            extreme_columns([Level(np.zeros((1, depth, 1, 1))) for depth in depths], self.statistics)
        )

    def backbone_module(self, levels: Sequence[int]) -> "Backbone":
        """The network in torch, with these rounded weights and float32 activations."""
        import torch

        from matrec.deep.backbone import Backbone

        weights = {key: torch.from_numpy(array) for key, array in float_weights(self.stages).items()}
        unused = {"head.norm.weight": torch.ones(CHANNELS[-1]), "head.norm.bias": torch.zeros(CHANNELS[-1])}
        return Backbone(self.backbone, levels, min(self.sizes), weights | unused).eval()

    def onnx_graph(self) -> "onnx.ModelProto":
        """As `BackboneFeatures.onnx_graph`. Activations stay floats: rounding would only add noise."""
        from matrec.deep.graph import features_graph

        backbones = dict.fromkeys(self.sizes, self.backbone_module(self.levels))
        return features_graph(backbones, self.sizes, self.statistics, self.flip)

    @cached_property
    def _idle(self) -> list[dict[int, "_Network"]]:
        """Networks for each size that no thread is using."""
        return []


class _Network:
    """The layers for images of one shape, with their memory. Each call overwrites the last one's maps."""

    def __init__(self, stages: Stages, shape: tuple[int, ...], levels: Sequence[int]) -> None:
        self.program, self.maps = Program(), []
        x = self.pixels = np.empty((*shape, 3), np.uint8)
        for level, stage in enumerate(stages[: max(levels)], 1):
            for layer in stage:
                x = layer.add_to(self.program, x)
            if level in levels:
                self.maps.append(x)

    def __call__(self, image: Image) -> list[np.ndarray]:
        self.pixels[:] = image
        self.program.run()
        return self.maps
