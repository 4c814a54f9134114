"""From 8-bit layers back to weights for timm's ConvNeXt, which is what gets exported."""

from collections.abc import Iterator

import numpy as np

from matrec.deep.int8.layers import Block, Downsample, Stages, Stem
from matrec.deep.int8.layout import PANEL, PATCH, WINDOW
from matrec.deep.int8.rounding import MEAN, STD


def float_weights(stages: Stages) -> dict[str, np.ndarray]:
    """The weights with which timm's network computes what `stages` do, without rounding its activations."""
    weights = {}
    for number, stage in enumerate(stages):
        for index, layer in enumerate(stage):
            name = f"stages.{number}.blocks.{index - 1}" if index else f"stages.{number}.downsample"
            for key, array in _unrounded(layer):
                weights[f"{name if number or index else 'stem'}.{key}"] = np.array(
                    array, np.float32, order="C"
                )
    return weights


def _unrounded(layer: Stem | Downsample | Block) -> Iterator[tuple[str, np.ndarray]]:
    norm = {Stem: "1", Downsample: "0", Block: "norm"}[type(layer)]
    yield from zip((f"{norm}.weight", f"{norm}.bias"), layer.affine, strict=True)
    channels = layer.affine.shape[1]
    if isinstance(layer, Stem):
        rows = layer.matrices.weights().sum(0).reshape(channels, PATCH, PANEL)
        filters = rows[..., : 3 * PATCH].reshape(channels, PATCH, PATCH, 3)
        yield "0.weight", (filters * STD).transpose(0, 3, 1, 2)
        yield "0.bias", layer.matrices.biases.sum(0) - (filters * (128 - MEAN)).sum((1, 2, 3))
    elif isinstance(layer, Downsample):
        yield "1.weight", layer.matrices.weights().reshape(2, 2, -1, channels).transpose(2, 3, 0, 1)
        yield "1.bias", layer.matrices.biases.sum(0)
    else:
        taps = layer.filters.swapaxes(1, 2).reshape(channels, -1)
        yield "conv_dw.weight", taps[:, :-1].reshape(channels, 1, WINDOW, WINDOW)
        yield "conv_dw.bias", taps[:, -1]
        yield "mlp.fc1.weight", layer.first.weights().reshape(-1, channels)
        yield "mlp.fc1.bias", layer.passes * layer.first.biases.ravel()
        yield "mlp.fc2.weight", np.hstack(list(layer.second.weights()))
        yield "mlp.fc2.bias", layer.passes * layer.second.biases.sum(0)
        yield "gamma", np.ones(channels)
