"""The encoding layer, a MuLTER training step and frozen features, each beside a plain implementation."""

import tempfile
import weakref
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import PIL.Image
import timm
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torchvision import transforms

from benchmarks.baselines.encoding import DirectEncoding, encode_directly
from benchmarks.harness import Ratio, best_seconds, photos
from matrec.deep.classifiers import MuLTER
from matrec.deep.encoding import Encoding, encode
from matrec.deep.frozen import FrozenFeatures
from matrec.deep.loading import resize
from matrec.deep.settings import DEFAULT_BACKBONE
from matrec.deep.training import Trainer

BATCH, SIDE, CODEWORDS, CLASSES = 32, 224, 8, 23  # K is the paper's for ResNet18, and our default


def run() -> Iterator[Ratio]:
    yield from encoding_layer()
    yield training_step()
    yield frozen_features()


def encoding_layer() -> Iterator[Ratio]:
    """Forward and backward at ResNet18's first level."""
    inputs = torch.randn(BATCH, 56 * 56, 64), torch.randn(CODEWORDS, 64) / 45, -torch.rand(CODEWORDS)
    inputs = [tensor.requires_grad_() for tensor in inputs]

    def both_ways(function: Callable[..., torch.Tensor]) -> None:
        torch.autograd.grad(function(*inputs).square().sum(), inputs)

    runs = partial(both_ways, encode_directly), partial(both_ways, encode)
    task = f"Encoding layer, forward and backward, batch {BATCH}, 56 x 56 x 64, K = {CODEWORDS}"
    yield Ratio(task, "direct formula", best_seconds(runs[0], 1), best_seconds(runs[1]), "s")
    yield Ratio(f"{task}: peak memory", "direct formula", *map(peak_megabytes, runs), "MB")


def training_step() -> Ratio:
    """Both sides train every layer by SGD, and update their batch norms. Random weights cost the same."""
    settings = MuLTER(
        codewords=CODEWORDS, size=SIDE, crop=1, frozen_levels=0, optimizer="sgd", batch_statistics=True
    )
    images, targets = photos(BATCH), np.arange(BATCH) % CLASSES
    pixels, labels = torch.stack([resize(image, SIDE) for image in images]), torch.tensor(targets)
    trainer = Trainer(settings.network(CLASSES, None), images, targets, settings, 0, torch.device("cpu"))

    plain = settings.network(CLASSES, None).train()
    plain.backbone.model.conv1.register_forward_pre_hook(lambda _, inputs: inputs[0].contiguous())
    for module in plain.modules():
        if isinstance(module, Encoding):
            module.__class__ = DirectEncoding
    optimizer = torch.optim.SGD(plain.parameters(), lr=settings.rate, momentum=settings.momentum)

    def plain_step() -> None:
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(plain(pixels), labels).backward()
        optimizer.step()

    return Ratio(
        f"MuLTER ResNet18 training step, batch {BATCH}, {SIDE} px, K = {CODEWORDS}",
        "plain float32, direct formula",
        best_seconds(plain_step, 1),
        best_seconds(lambda: trainer.step(pixels, labels, 1 / BATCH, 1), 2),
        "s",
    )


def frozen_features(device: str = "cpu", precision: str = "float32", count: int = BATCH) -> Ratio:
    """From decoded photos to pooled features, through torch and with random weights, which cost the same."""
    images, model = photos(count), timm.create_model(DEFAULT_BACKBONE, num_classes=0).eval()
    with tempfile.TemporaryDirectory() as folder:
        torch.save(model.state_dict(), weights := f"{folder}/weights.pth")
        frozen = FrozenFeatures(device=device, precision=precision, weights=weights).fit(images)
    normalise = transforms.Normalize(model.pretrained_cfg["mean"], model.pretrained_cfg["std"])
    prepare = transforms.Compose([transforms.Resize((SIDE, SIDE)), transforms.ToTensor(), normalise])
    model.to(device)

    @torch.inference_mode()
    def plain() -> None:
        for start in range(0, count, BATCH):
            x = torch.stack([prepare(PIL.Image.fromarray(image)) for image in images[start : start + BATCH]])
            maps = model.forward_intermediates(x.to(device), [2, 3], intermediates_only=True)
            torch.cat([each.mean((2, 3)) for each in maps], dim=1).cpu()

    seconds = best_seconds(plain, 2), best_seconds(lambda: frozen.transform(images), 2)
    task = f"Frozen features, {DEFAULT_BACKBONE}, precision={precision}"
    return Ratio(task, "plain timm loop", *(1e3 * s / count for s in seconds), "ms/image")


def peak_megabytes(function: Callable[[], object]) -> float:
    """The most that the tensors returned by torch's operators hold at one time during `function`."""
    alive: weakref.WeakSet[torch.UntypedStorage] = weakref.WeakSet()
    totals = [0]

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
            result = operator(*args, **kwargs or {})
            if isinstance(result, torch.Tensor) and not operator.is_view:
                alive.add(result.untyped_storage())
            totals.append(sum(storage.nbytes() for storage in alive))
            return result

    with Watch():
        function()
    return max(totals) / 1e6
