import pytest
import timm
import torch

from matrec.deep.int8.rounding import round_network


@pytest.fixture(scope="session")
def small_convnext():
    """Returns a function from weights to timm's network, and random weights with a few loud channels."""

    def network(weights=None):
        model = timm.models.ConvNeXt(depths=(1, 1, 2, 1), dims=(48, 96, 96, 240), ls_init_value=0.5)
        model.load_state_dict({k: torch.tensor(v) for k, v in (weights or {}).items()}, strict=False)
        return model.eval().requires_grad_(False)

    torch.manual_seed(0)
    weights = network().state_dict()
    for key, value in weights.items():
        if value.ndim > 1:
            value.normal_(0, value[0].numel() ** -0.5)
        else:
            value.add_(0.2 * torch.randn_like(value))
        if key.endswith("conv_dw.bias"):
            value[3] = 20
        if key.endswith("norm.weight"):
            value.mul_(2)
    return network, {key: value.numpy() for key, value in weights.items()}


@pytest.fixture(scope="session")
def stages(small_convnext):
    return round_network(small_convnext[1])
