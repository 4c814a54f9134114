"""What a head is trained to lower, on complete masks and on a few strokes alike."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d

NEIGHBOURS = ((0, 2), (2, 0), (0, 5), (5, 0))  # in steps of two pixels
EDGE = 0.5  # a difference in colour of this much of the local contrast frees neighbours to differ
SMOOTHNESS = 1.5
OVERPAINTED = 1.7  # times as densely as the most thinly painted class
THINNEST = 0.35  # of the mean density; a class that was hardly painted is no yardstick
FEWEST_MARKS = 16


class Loss:
    """Cross-entropy on the labelled pixels, and three terms for what that leaves open.

    - Where masks are complete, the soft IoU, which makes a rare class count.
    - Where they are not, neighbours of like colour should agree, so that borders settle on edges.
    - People paint a rare class far more densely than a common one, and hardly ever the pixels right beside
      it, so it would spread over its surroundings. If a stroke falls anywhere in its class with equal
      chance, its likelihood is p(class | pixel) / area(class), and so a class pays for unlabelled area. A
      class painted in few places is spared, since shrinking to the strokes would pay best.
    """

    def __init__(self, marks: np.ndarray) -> None:
        self.scattered = torch.from_numpy(marks >= FEWEST_MARKS)
        self.classes = torch.arange(len(marks), dtype=torch.uint8)[:, None, None]
        self.painted, self.area = torch.zeros(2, len(marks))  # running means

    def __call__(self, logits: Tensor, mask: Tensor, details: Tensor, progress: float) -> Tensor:
        """Logits (B, classes, H, W), mask (B, H, W), and how much of the training is over, from 0 to 1."""
        logs = logits.float().contiguous().log_softmax(1)
        probabilities, truth = logs.exp(), (mask[:, None] == self.classes).float().contiguous()
        labelled, painted = truth.sum(1, keepdim=True), truth.sum((0, 2, 3))
        count = painted.sum().clamp_min(1)
        share = float(count) / mask.numel()
        hits, claimed = ((probabilities * where).sum((0, 2, 3)) for where in (truth, labelled))
        overlap = ((hits + 1) / (claimed + painted - hits + 1)).mean()
        loss = -(logs * truth).sum() / count + share * (1 - overlap)
        area = probabilities.sum((0, 2, 3))
        self.painted.lerp_(painted / count, 0.05)
        self.area.lerp_(area.detach() / mask.numel(), 0.05)
        if share < 1:
            weight = (1 - share) * SMOOTHNESS * min(1, 3 * progress)
            loss = loss + weight * _disagreement(probabilities, details)
        if share < 0.5 and progress > 0.15 and self.painted.any():
            density = self.painted / self.area.clamp_min(1e-6)
            fair = OVERPAINTED * density[self.painted > 0].min().clamp_min(THINNEST)
            price = (density - fair).clamp_min(0) * self.scattered
            loss = loss + (price * (area - claimed)).sum() / mask.numel()
        return loss


def _disagreement(probabilities: Tensor, details: Tensor) -> Tensor:
    """The chance that neighbours of like colour get different classes: a relaxed Potts model."""
    probabilities, details = avg_pool2d(probabilities, 2), avg_pool2d(details.float(), 2).contiguous()
    colour, unit = details[:, 2:], (details[:, 1:2] + 2).exp() * (EDGE / 64)
    total = torch.zeros(())
    for down, across in NEIGHBOURS:
        here = ..., slice(down, None), slice(across, None)
        there = ..., slice(-down or None), slice(-across or None)
        alike = (-((colour[here] - colour[there]) / unit[here]).square().sum(1)).clamp_min(-30).exp()
        total = total + (alike * (1 - (probabilities[here] * probabilities[there]).sum(1))).mean()
    return total / len(NEIGHBOURS)
