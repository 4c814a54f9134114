"""The parts that MuLTER and its baselines are assembled from."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from matrec.deep.backbone import Backbone
from matrec.deep.encoding import Encoding


class LEM(nn.Module):
    """MuLTER's learnable encoding module, from (B, D, H, W) to (B, 128).

    It projects the outer product of an orderless encoding and an average pooling.
    """

    branch_width, width = 64, 128

    def __init__(self, channels: int, codewords: int) -> None:
        super().__init__()
        self.texture = nn.Sequential(
            nn.BatchNorm2d(channels),
            Encoding(channels, codewords),
            nn.Linear(codewords * channels, self.branch_width),
        )
        self.pooled = nn.Sequential(
            average_pooling(), nn.Linear(channels, self.branch_width), nn.BatchNorm1d(self.branch_width)
        )
        self.projection = nn.Linear(self.branch_width**2, self.width)

    def forward(self, x: Tensor) -> Tensor:
        outer = self.texture(x)[:, :, None] * self.pooled(x)[:, None, :]  # (B, 64, 64)
        return self.projection(normalize(outer.flatten(1)))


class Network(nn.Module):
    """A backbone, a head on each of its levels, and a linear classifier on the joined heads.

    With a `logit_scale`, the embedding has unit length and is multiplied by it.
    """

    def __init__(
        self,
        backbone: Backbone,
        heads: Sequence[nn.Module],
        width: int,
        classes: int,
        logit_scale: float | None,
    ) -> None:
        super().__init__()
        self.backbone, self.heads, self.logit_scale = backbone, nn.ModuleList(heads), logit_scale
        self.classifier = nn.Linear(width, classes)

    def embed(self, pixels: Tensor) -> Tensor:
        """Embeddings (B, width) of uint8 `pixels` of shape (B, H, W, 3)."""
        levels = zip(self.heads, self.backbone(pixels), strict=True)
        joined = torch.cat([head(level.map).float() for head, level in levels], dim=1)
        return normalize(joined) if self.logit_scale else joined

    def classify(self, embeddings: Tensor) -> Tensor:
        """Class scores (B, classes)."""
        with torch.autocast(embeddings.device.type, enabled=False):  # 16-bit scores would tie
            return self.classifier(embeddings * (self.logit_scale or 1))

    def forward(self, pixels: Tensor) -> Tensor:
        return self.classify(self.embed(pixels))

    def train_on(self, batch: int, backbone_statistics: bool) -> None:
        """Enter training mode for a batch of that size.

        A batch norm keeps its statistics if the batch is one image, if its weights are frozen, or if it
        lies in the backbone and `backbone_statistics` is false.
        """
        for part, adapts in (self.train().backbone, backbone_statistics), (self.heads, True):
            for module in part.modules():
                if isinstance(module, nn.BatchNorm1d | nn.BatchNorm2d):
                    module.train(adapts and batch > 1 and all(p.requires_grad for p in module.parameters()))


class Embedding(nn.Module):
    """A network without its last layer."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor) -> Tensor:
        return self.network.embed(pixels)


def average_pooling() -> nn.Module:
    """From (B, D, H, W) to (B, D)."""
    return nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten())


def reduced(channels: int, reduction: int, head: nn.Module) -> nn.Module:
    """`head` behind a 1x1 convolution to `reduction` channels, or alone if that is 0."""
    if not reduction:
        return head
    return nn.Sequential(
        nn.Conv2d(channels, reduction, 1, bias=False), nn.BatchNorm2d(reduction), nn.ReLU(), head
    )
