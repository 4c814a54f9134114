"""Any timm CNN or ViT, as a function from pixels to the feature maps of up to four levels."""

import inspect
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any, Self

import timm
import torch
from torch import Tensor, nn

from matrec.core.device import has_bf16
from matrec.core.errors import MatrecError, listing
from matrec.deep.onednn import use_onednn
from matrec.deep.pooling import Level
from matrec.deep.weights import Weights, registered

LEVELS = 4


class Backbone(nn.Module):
    """A timm model that stops at the highest of `levels`.

    Parameters
    ----------
    name : str
        A model in timm's registry.
    levels : sequence of int
        From 1 to 4: a CNN's last four stages, or a ViT's last four blocks.
    size : int
        Side of the input. Only a model whose weights depend on it, as a ViT's do, is bound to it.
    weights : dict or None
        None leaves them random, for a caller that loads a whole network next.
    """

    scale: Tensor
    shift: Tensor

    def __init__(self, name: str, levels: Sequence[int], size: int, weights: Weights | None) -> None:
        super().__init__()
        config = registered(name)
        self.name, self.levels, self.size = name, sorted(set(levels)), size
        self.fixed_size = config.fixed_input_size
        self.model: Any = timm.create_model(name, num_classes=0, img_size=size if self.fixed_size else None)
        if not (intermediates := getattr(self.model, "forward_intermediates", None)):
            raise MatrecError(f"timm gives no intermediate levels of {name}. Choose another backbone.")
        is_vit = "return_prefix_tokens" in inspect.signature(intermediates).parameters
        self.options = {"norm": True, "return_prefix_tokens": True} if is_vit else {}
        if weights is not None:
            self._check_position_tables(weights, config.input_size[-1])
            self._load(weights)
        mean, std = torch.tensor(config.mean), torch.tensor(config.std)
        self.register_buffer("scale", 1 / (255 * std), persistent=False)
        self.register_buffer("shift", -mean / std, persistent=False)
        self.float16 = False
        self.shapes = self._shapes()

    def forward(self, pixels: Tensor, levels: Sequence[int] | None = None) -> list[Level]:
        """The levels, lowest first, of uint8 `pixels` of shape (B, H, W, 3)."""
        width = pixels.shape[2]  # whole rows vectorise, where runs of three channels do not
        rows = torch.addcmul(self.shift.repeat(width), pixels.flatten(2).float(), self.scale.repeat(width))
        x = rows.view(pixels.shape).permute(0, 3, 1, 2).to(next(self.model.parameters()).dtype)
        with torch.autocast(x.device.type, dtype=torch.float16) if self.float16 else nullcontext():
            outputs = self.model.forward_intermediates(
                x,
                indices=[level - LEVELS - 1 for level in levels or self.levels],
                stop_early=True,
                intermediates_only=True,
                **self.options,
            )
        return [
            Level(out[0], out[1][:, 0]) if isinstance(out, tuple) else Level(out, None) for out in outputs
        ]

    def channels(self) -> list[int]:
        """The depth of each level's map."""
        return [depth for depth, _ in self.shapes]

    def train_above(self, frozen_level: int) -> None:
        """Leave trainable only the parameters that lie between `frozen_level` and the highest level."""
        trainable = self._parameters_behind(self.levels[-1])
        if frozen_level:
            trainable -= self._parameters_behind(frozen_level)
        for parameter in self.parameters():
            parameter.requires_grad_(parameter in trainable)

    def for_inference(self, device: torch.device, half: bool = True) -> Self:
        """Fix the weights, in the layout that `device` runs fastest.

        `half` is bfloat16 where the hardware has it. An older CUDA card multiplies in float16, whose range
        is too narrow for the sums and norms; anything else stays in float32.
        """
        self.eval().requires_grad_(False).to(device).to(memory_format=torch.channels_last)
        if half and has_bf16(device):
            self.model.to(torch.bfloat16)
        else:
            self.float16 = half and device.type == "cuda"
        if device.type == "cpu":
            use_onednn(self.model)
        return self

    def _shapes(self) -> list[tuple[int, bool]]:
        """Each level's depth, and whether it has a class token."""
        try:
            with torch.no_grad():
                return [(x.shape[1], token is not None) for x, token in self._probe(self.levels)]
        except (AssertionError, RuntimeError) as error:
            raise MatrecError(
                f"{self.name} cannot take inputs of {self.size} pixels. Choose another size. {error}"
            ) from error

    def _check_position_tables(self, weights: Weights, own_size: int) -> None:
        """timm would resample them, which ruins BEiT's features without any error."""
        for key, table in self.model.state_dict().items():
            if key.endswith("relative_position_bias_table") and weights.get(key, table).shape != table.shape:
                raise MatrecError(
                    f"The weights of {self.name} do not carry over to inputs of {self.size} pixels. "
                    f"Use the size that they were trained at, such as {own_size}, or another backbone."
                )

    def _probe(self, levels: Sequence[int]) -> list[Level]:
        return self.eval()(torch.zeros(1, self.size, self.size, 3, dtype=torch.uint8), levels)

    def _parameters_behind(self, level: int) -> set[nn.Parameter]:
        parameters = list(self.requires_grad_().parameters())
        with torch.enable_grad():
            gradients = torch.autograd.grad(self._probe([level])[0].map.sum(), parameters, allow_unused=True)
        return {p for p, gradient in zip(parameters, gradients, strict=True) if gradient is not None}

    def _load(self, weights: Weights) -> None:
        """Unlike timm's loader for a model without a classifier, this lets no weight stay random."""
        adapt = getattr(inspect.getmodule(self.model), "checkpoint_filter_fn", lambda state, _: state)
        try:
            problems = self.model.load_state_dict(adapt(dict(weights), self.model), strict=False).missing_keys
            problems = [f"{key} is missing" for key in problems]
        except (RuntimeError, KeyError) as error:
            problems = [line.strip() for line in str(error).splitlines()]
        if problems:
            raise MatrecError(
                f"The weights do not fit {self.name}. Set `weights` to that model's file, or to a folder "
                f"with a file for each backbone.{listing(problems, most=3)}"
            )
