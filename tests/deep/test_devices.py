import threading

import numpy as np
import pytest
import torch

from matrec.deep.backbone import Backbone
from matrec.deep.classifiers import DEP, DeepTEN, MuLTER, ResNet
from matrec.deep.fisher import FisherCNN, fisher_vectors
from matrec.deep.frozen import BackboneFeatures, FrozenFeatures
from matrec.deep.weights import read_weights

cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
META = torch.device("meta")


@pytest.fixture
def on_meta(monkeypatch):
    """Pixels on the meta device, which refuses to mix with a tensor left on the CPU. It has no autocast."""
    autocast = torch.autocast
    monkeypatch.setattr(torch, "autocast", lambda _, **options: autocast("cpu", **options))
    return torch.zeros(2, 48, 48, 3, dtype=torch.uint8, device=META)


@pytest.mark.parametrize("cls", [ResNet, DeepTEN, DEP, MuLTER])
def test_a_network_computes_wholly_on_its_device(cls, tiny, on_meta):
    network = cls(**tiny).network(3, None).to(META)
    network(on_meta).sum().backward()
    assert {parameter.grad.device for parameter in network.parameters()} == {META}


@pytest.mark.parametrize("name", ["test_resnet", "test_vit"])
def test_fixed_features_compute_wholly_on_their_device(name, weights, on_meta):
    [level] = Backbone(name, [3], 48, read_weights(name, weights)).for_inference(META)(on_meta)
    x = level.map.flatten(2).mT
    means = torch.ones(4, x.shape[2], device=META)
    assert fisher_vectors(x, means[:, 0], means, means).device == META


@cuda
def test_a_network_trained_on_a_gpu_predicts_alike_on_the_cpu(tiny, stripes, float32):
    model = MuLTER(**tiny | {"device": "cuda"}).fit(*stripes)
    on_gpu = model.transform(stripes[0])
    np.testing.assert_allclose(model.set_params(device="cpu").transform(stripes[0]), on_gpu, atol=0.01)


@cuda
@pytest.mark.parametrize(
    "extractor",
    [FrozenFeatures(backbones=("test_resnet", "test_vit")), FisherCNN(backbone="test_resnet", components=2)],
)
def test_features_are_alike_on_a_gpu(extractor, weights, stripes, float32):
    on_gpu = extractor.set_params(weights=weights, device="cuda").fit_transform(stripes[0])
    np.testing.assert_allclose(extractor.set_params(device="cpu").transform(stripes[0]), on_gpu, atol=0.02)


def test_a_gpus_way_of_batching_gives_each_photo_its_own_features(weights, stripes, monkeypatch):
    images = stripes[0][:7]
    frozen = BackboneFeatures(backbone="test_resnet", weights=weights, device="cpu", sizes=(32, 48))
    one_by_one = frozen.set_params(precision="float32").transform(images)
    batches = []
    frozen._runner.batch = 3
    frozen._runner.backbones[32].register_forward_pre_hook(
        lambda _, inputs: batches.append((len(inputs[0]), threading.get_ident()))
    )
    monkeypatch.setattr(BackboneFeatures, "_on_gpu", lambda self: True)
    np.testing.assert_allclose(frozen.transform(images), one_by_one, atol=1e-4)
    assert batches == [(3, threading.get_ident())] * 6  # the last is padded, and one thread runs all
