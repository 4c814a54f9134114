"""What the extractors on one fixed backbone share. Torch is imported only if it has to run."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from matrec.core.device import has_bf16, resolve_device, wants_cuda
from matrec.core.estimator import Extractor, Features
from matrec.core.images import Image, Images
from matrec.core.progress import progress
from matrec.core.runtime import current
from matrec.core.settings import OnDevice, settings
from matrec.deep.settings import Pretrained
from matrec.deep.weights import read_weights

BYTES_PER_PIXEL = 400  # about the peak of a base-size backbone's activations


@settings
class BackboneExtractor(Pretrained, OnDevice, Extractor):
    """Runs `backbone` at each of `sizes`. Once fitted it holds its weights and keeps its precision."""

    backbone: str
    sizes: tuple[int, ...]

    def block_bytes(self) -> int:
        return max(self.sizes) ** 2 * BYTES_PER_PIXEL

    def _wanted_levels(self) -> Sequence[int]:
        raise NotImplementedError

    def _wanted_precision(self) -> str:
        device = resolve_device(self.device)
        return "half" if has_bf16(device) or device.type == "cuda" else "float32"

    def _batches(self, images: Images) -> Iterator[Features]:
        """The features of `images`, a batch at a time."""
        raise NotImplementedError

    def _fit(self, images: Images) -> None:
        self._read()

    def _read(self) -> None:
        self.weights_ = read_weights(self.backbone, self.weights)
        self.precision_, self.backbone_ = self._wanted_precision(), self.backbone

    def _prepare(self) -> None:
        if getattr(self, "backbone_", None) != self.backbone:
            self._read()
        if not hasattr(self, "_runner"):
            from matrec.deep.runner import Runner, backbones_by_size

            backbones = backbones_by_size(self.backbone, self._wanted_levels(), self.sizes, self.weights_)
            self._runner: Runner = Runner(backbones, self.sizes, self.device, self.precision_ == "half")

    def _on_gpu(self) -> bool:
        return self.device == "mps" or wants_cuda(self.device)

    def _encode(self, images: list[Image]) -> Features:
        return np.vstack(list(self._batches(images)))

    def _encoded_blocks(self, images: Images) -> Iterator[Features]:
        if current().cluster or not self._on_gpu():
            return super()._encoded_blocks(images)
        self._prepare()
        batches = math.ceil(len(images) / self._runner.batch)
        return progress(self._batches(images), f"{type(self).__name__} features", batches)
