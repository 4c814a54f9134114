import os
import socket
import subprocess
import sys
from pathlib import Path

import huggingface_hub as hub
import pytest
import timm
import torch
from safetensors.torch import load_file, save_file

from matrec.core.errors import MatrecError
from matrec.deep.backbone import Backbone
from matrec.deep.weights import read_weights


def test_a_file_and_its_folder_give_the_weights_without_the_classifier(weights):
    file = f"{weights}/test_resnet.safetensors"
    expected = {key: value for key, value in load_file(file).items() if not key.startswith("fc.")}
    for source in (file, weights):
        torch.testing.assert_close(read_weights("test_resnet", source), expected)


def test_the_hub_supplies_what_is_not_local(weights, monkeypatch):
    asked = []
    monkeypatch.setattr(hub, "try_to_load_from_cache", lambda *file: None)
    monkeypatch.setattr(hub, "get_hf_file_metadata", lambda url, timeout: None)
    monkeypatch.setattr(hub, "hf_hub_download", lambda *file: asked.append(file) or f"{weights}/test_vit.pth")
    assert "cls_token" in read_weights("test_vit", None)
    assert asked == [("timm/test_vit.r160_in1k", "model.safetensors")]


def test_without_a_hub_the_message_says_how_to_supply_weights(tmp_path):
    code = "from matrec.deep.weights import read_weights; read_weights('resnet18', None)"
    with socket.socket() as deaf:  # bound and not listening, so it refuses connections
        deaf.bind(("127.0.0.1", 0))
        offline = {"HF_ENDPOINT": f"http://127.0.0.1:{deaf.getsockname()[1]}", "HF_HUB_CACHE": str(tmp_path)}
        env = os.environ | offline | {"HF_HUB_OFFLINE": "0", "no_proxy": "127.0.0.1"}
        errors = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True).stderr
    assert "as resnet18.safetensors (or .pth) in a folder, and set `weights`" in errors
    assert "Retrying" not in errors


@pytest.mark.parametrize("name", ["hf-hub:timm/resnet18.a1_in1k", "local-dir:.", "resnet18.a:b", "resnet17"])
def test_only_registered_names_are_taken(name):
    with pytest.raises(MatrecError, match="no timm model"):
        Backbone(name, [4], 64, None)


def test_an_unknown_tag_lists_the_known_ones():
    with pytest.raises(MatrecError, match=r"resnet18.tv_in1k"):
        read_weights("resnet18.mine", None)


def test_missing_and_damaged_files_are_named(tmp_path):
    file = tmp_path / "w.safetensors"
    with pytest.raises(MatrecError, match="does not exist"):
        read_weights("test_resnet", str(file))
    file.write_text("not weights")
    with pytest.raises(MatrecError, match=r"w.safetensors is no"):
        read_weights("test_resnet", str(file))


def test_a_pickled_object_is_refused(tmp_path):
    torch.save({"conv1.weight": Path("anything")}, tmp_path / "w.pth")
    with pytest.raises(MatrecError, match=r"w.pth is no"):
        read_weights("test_resnet", str(tmp_path / "w.pth"))


@pytest.mark.parametrize("fault", ["missing", "misshapen", "another model's"])
def test_no_weight_stays_random(weights, tmp_path, fault):
    state = read_weights("test_vit" if fault == "another model's" else "test_resnet", weights)
    state.pop("bn1.weight", None)
    if fault == "misshapen":
        state["bn1.weight"] = torch.ones(1)
    save_file(state, tmp_path / "w.safetensors")
    with pytest.raises(MatrecError, match="do not fit test_resnet"):
        Backbone("test_resnet", [4], 64, read_weights("test_resnet", str(tmp_path / "w.safetensors")))


def test_relative_positions_are_refused_at_another_size():
    name = "beitv2_base_patch16_224"
    with torch.device("meta"):
        trained = timm.create_model(name).state_dict()
    with pytest.raises(MatrecError, match=r"inputs of 336 pixels.*such as 224"):
        Backbone(name, [4], 336, trained)
