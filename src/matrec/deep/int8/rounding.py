"""From timm's ConvNeXt weights to 8-bit layers. No photo is involved."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import count, takewhile

import numpy as np

from matrec.deep.int8.layers import Block, Downsample, Matrices, Stages, Stem, convolve
from matrec.deep.int8.layout import CHUNK, PANEL, PATCH, WINDOW
from matrec.deep.int8.machine import Program
from matrec.deep.int8.resize import resize

Arrays = Mapping[str, np.ndarray]

MEAN, STD = 255 * np.array([0.485, 0.456, 0.406]), 255 * np.array([0.229, 0.224, 0.225])  # ImageNet's
# On smooth surfaces, the rest of the network takes this block's rounding errors for texture.
SENSITIVE = "stages.0.blocks.0."


def round_network(weights: Arrays) -> Stages:
    """The layers of each stage. Synthetic textures pass through them, to show each its inputs' ranges."""
    layer: Stem | Downsample | Block = _stem(weights)
    stages: Stages = [[layer], [], [], []]
    maps = _apply(layer.add_to, _textures())
    for number, stage in enumerate(stages):
        blocks = (f"stages.{number}.blocks.{index}." for index in count())
        names = [f"stages.{number}.downsample."] if number else []
        for name in [*names, *takewhile(lambda block: f"{block}gamma" in weights, blocks)]:
            own = {key.removeprefix(name): array for key, array in weights.items() if key.startswith(name)}
            passes = 2 if name == SENSITIVE else 1
            layer = _block(own, maps, passes) if "gamma" in own else _downsample(own, maps)
            stage.append(layer)
            maps = _apply(layer.add_to, maps)
    return stages


def round_matrices(weights: np.ndarray, biases: np.ndarray) -> Matrices:
    """Round (count, outputs, inputs) as finely as a processor without 8-bit dot products allows.

    It sums the products of inputs 0, 1, 4, 5, or 2, 3, 6, 7, of every eight in 16 bits. Inputs reach 255,
    so such weights of one sign may sum to 128: 126 before they are rounded.
    """
    codes, steps = np.empty(weights.shape, np.int8), np.empty(weights.shape[:2], np.float32)
    for matrix, own_codes, own_steps in zip(weights, codes, steps, strict=True):
        eights = np.ascontiguousarray(matrix.T, np.float32).reshape(-1, 2, 2, 2, len(matrix))
        twice = np.abs(eights).sum((1, 3)) + np.abs(eights.sum((1, 3)))  # the larger sign's sum
        own_steps[:] = twice.max((0, 1)).clip(1e-20) / (2 * 126)
        own_codes[:] = np.rint(matrix / own_steps[:, None])
    return Matrices(codes=codes, steps=steps, biases=biases.astype(np.float32))


def _apply(
    add_to: Callable[[Program, np.ndarray], np.ndarray], maps: Iterable[np.ndarray]
) -> list[np.ndarray]:
    outputs = []
    for x in maps:
        outputs.append(add_to(program := Program(), x))
        program.run()
    return outputs


def _stem(weights: Arrays) -> Stem:
    """The kernel takes pixels less 128. A second matrix holds what rounding the first left over."""
    filters = weights["stem.0.weight"].transpose(0, 2, 3, 1) / STD
    biases = weights["stem.0.bias"] + (filters * (128 - MEAN)).sum((1, 2, 3))
    rows = np.pad(filters.reshape(-1, PATCH, 3 * PATCH), ((0, 0), (0, 0), (0, PANEL - 3 * PATCH)))
    matrix = rows.reshape(1, len(rows), -1)
    both = np.vstack([matrix, matrix - round_matrices(matrix, biases).weights()])
    affine = np.stack([weights["stem.1.weight"], weights["stem.1.bias"]])
    return Stem(matrices=round_matrices(both, _on_the_first(biases, 2)), affine=affine)


def _downsample(weights: Arrays, maps: list[np.ndarray]) -> Downsample:
    corners = weights["1.weight"].transpose(2, 3, 0, 1).reshape(4, *weights["1.weight"].shape[:2])
    affine, corners, shifts = _balance(maps, weights["0.weight"], weights["0.bias"], corners)
    return Downsample(
        affine=affine, matrices=round_matrices(corners, shifts + _on_the_first(weights["1.bias"], 4))
    )


def _block(weights: Arrays, maps: list[np.ndarray], passes: int) -> Block:
    gamma = weights["gamma"]
    taps = np.column_stack([weights["conv_dw.weight"].reshape(len(gamma), -1), weights["conv_dw.bias"]])
    filters = np.ascontiguousarray(taps.reshape(-1, PANEL, WINDOW**2 + 1).swapaxes(1, 2))
    first = weights["mlp.fc1.weight"].reshape(-1, CHUNK, len(gamma))
    inputs = _apply(partial(convolve, filters=filters), maps)
    affine, first, shifts = _balance(inputs, weights["norm.weight"], weights["norm.bias"], first)
    second = weights["mlp.fc2.weight"].reshape(len(gamma), -1, CHUNK).swapaxes(0, 1)
    rounded = round_matrices(second, _on_the_first(gamma * weights["mlp.fc2.bias"] / passes, len(second)))
    rounded.steps *= gamma
    biases = (shifts + weights["mlp.fc1.bias"].reshape(-1, CHUNK)) / passes
    return Block(
        filters=filters, affine=affine, first=round_matrices(first, biases), second=rounded, passes=passes
    )


def _balance(
    maps: list[np.ndarray], factors: np.ndarray, terms: np.ndarray, matrices: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Another affine map for a layer norm, with the matrices and added biases that keep the result.

    It centres each channel, and shares its range evenly between activations and weights, as SmoothQuant
    does (Xiao et al., 2023). Otherwise a few loud channels would set the step for all.
    """
    rows = np.vstack([x.reshape(-1, x.shape[2]) for x in maps])
    rows = (rows - rows.mean(1, keepdims=True)) / np.sqrt(rows.var(1, keepdims=True) + 1e-6)
    centres, reach = rows.mean(0), np.abs(factors) * np.sqrt(np.square(matrices).mean((0, 1)))
    scales = np.sqrt((reach + 1e-12) / (rows.std(0) + 1e-2))
    shifts = np.einsum("moi,i->mo", matrices, terms + factors * centres)
    return np.stack([scales, -centres * scales]), matrices * (factors / scales), shifts


def _on_the_first(biases: np.ndarray, matrices: int) -> np.ndarray:
    """The biases of matrices whose products are summed."""
    return np.pad(biases[None], ((0, matrices - 1), (0, 0)))


def _textures(side: int = 160) -> Iterator[np.ndarray]:
    """Blocks of all sizes, mostly in brightness, from faint and smooth to harsh."""
    rng = np.random.default_rng(0)
    for contrast, roughness in ((10, 0.7), (30, 0.7), (12, 1.0), (25, 0.9)):
        total = np.full((2 * side, 2 * side, 3), rng.uniform(90, 170), np.float32)
        for octave, cells in enumerate((2, 3, 7, 13, 29, 59, 113)):
            blocks = rng.laplace(size=(cells, cells, 1)) + rng.laplace(0, 0.3, (cells, cells, 3))
            cell = np.arange(2 * side) * cells // (2 * side)
            total += (contrast * roughness**octave * blocks).astype(np.float32)[cell][:, cell]
        yield resize(total.clip(0, 255).astype(np.uint8), side)
