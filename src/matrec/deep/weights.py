"""Pretrained weights, from a local file or by name from the Hugging Face hub.

The default backbone's are found and read without torch, which takes seconds to import.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from safetensors import safe_open

from matrec.core.errors import MatrecError
from matrec.deep.settings import DEFAULT_BACKBONE
from matrec.deep.sources import local_weights

if TYPE_CHECKING:
    from timm.models import PretrainedCfg
    from torch import Tensor, nn

Weights = dict[str, "Tensor"]


def registered(name: str) -> "PretrainedCfg":
    """What timm's registry says of `name`. Names come from model files too, so no other source is taken."""
    import timm

    if ":" in name or not timm.is_model(name):
        raise MatrecError(f"backbone={name!r} is no timm model. Choose from timm.list_pretrained().")
    try:
        return timm.models.get_pretrained_cfg(name) or timm.models.PretrainedCfg()
    except RuntimeError:
        known = ", ".join(timm.list_pretrained(f"{name.partition('.')[0]}.*"))
        raise MatrecError(f"backbone={name!r} names unknown weights. Choose from: {known}.") from None


def weights_file(name: str, source: str | None) -> Path:
    """The file with the weights of backbone `name`.

    `source` is a file, a folder that holds `<name>.safetensors` or `<name>.pth`, or None for the hub.
    """
    repository: str | None
    if name == DEFAULT_BACKBONE:
        repository, filename = f"timm/{name}", None
    else:
        config = registered(name)
        repository, filename = config.hf_hub_id, config.hf_hub_filename
    return local_weights(name, source) or _hub_file(name, repository, filename or "model.safetensors")


def read_weights(name: str, source: str | None) -> Weights:
    """The weights in `weights_file`, without those of the classifier, in float32."""
    from timm.models import load_state_dict

    config, path = registered(name), weights_file(name, source)
    with _reading(path):
        weights = load_state_dict(str(path), weights_only=True)
    heads = [config.classifier] if isinstance(config.classifier, str) else config.classifier or []
    kept = {key: value for key, value in weights.items() if key.rpartition(".")[0] not in heads}
    return {key: value.float() if value.is_floating_point() else value for key, value in kept.items()}


def default_arrays() -> dict[str, np.ndarray]:
    """The hub's weights of the default backbone, without those of its head."""
    path = weights_file(DEFAULT_BACKBONE, None)
    with _reading(path), safe_open(path, framework="numpy") as file:
        return {key: file.get_tensor(key) for key in file.offset_keys() if not key.startswith("head.")}


def weights_of(module: "nn.Module") -> Weights:
    """A copy of the module's state, on the CPU."""
    return {key: value.to("cpu", copy=True).contiguous() for key, value in module.state_dict().items()}


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # safetensors, pickle and zipfile each raise their own
        raise MatrecError(f"{path} is no .safetensors or .pth file of weights. Download it again.") from error


def _hub_file(name: str, repository: str | None, filename: str) -> Path:
    import huggingface_hub as hub

    remedy = f"as {name}.safetensors (or .pth) in a folder, and set `weights` to that folder"
    if not repository:
        raise MatrecError(f"The hub has no weights for {name}. Save your own {remedy}.")
    if isinstance(cached := hub.try_to_load_from_cache(repository, filename), str):
        return Path(cached)
    url = hub.hf_hub_url(repository, filename)
    try:
        hub.get_hf_file_metadata(url, timeout=10)  # fails at once where a download would retry
        return Path(hub.hf_hub_download(repository, filename))
    except Exception as error:  # the hub's HTTP client, and so its errors, vary with the version
        raise MatrecError(
            f"Cannot download the weights of {name} ({type(error).__name__}). On a connected machine, "
            f"save {url} {remedy}."
        ) from error
