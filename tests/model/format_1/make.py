"""How models.tar.xz was made, with matrec 0.1.0. Never make it anew: it stands for users' saved models.

Large weights repeat with a short period, so that the archive is small. ATEN_CPU_CAPABILITY=avx2 kept the
expected outputs in float32.
"""

import tarfile
import tempfile
from pathlib import Path

import numpy as np
import timm
import torch
import yaml
from safetensors.torch import save_file

import matrec
from matrec.commands.train import train
from matrec.methods import METHODS
from matrec.params import load_params
from tests.support import CLASSES, TINY, texture, write_photos

PERIOD = 1009
THRESHOLD = 0.5
SETTINGS = ["train.frozen_levels=4", "multer.levels=[3,4]", "deep-ten={codewords: 4, reduction: 16}"]
CASES = {name: (name, "auto", []) for name in METHODS} | {
    "frozen-convnext": ("frozen", "auto", ["frozen.backbones=[test_convnext]"]),
    "frozen-two-rbf": (
        "frozen",
        "rbf",
        [
            "frozen.backbones=[test_resnet,test_vit]",
            "pooling={sizes: [64, 96], statistics: [mean, std, token], flip: true}",
        ],
    ),
    "frozen-tiles-knn": ("frozen", "knn", ["crop={tiles: 2, max_side: 24, region: [0.1, 0, 1, 0.9]}"]),
    "lbp-chi2": ("lbp-u2", "chi2", ["crop.max_side=48"]),
}


def repeat(tensor):
    if tensor.numel() > PERIOD:
        tensor.data.view(-1)[:] = tensor.data.view(-1)[torch.arange(tensor.numel()) % PERIOD]


def reset_linear(layer, reset=torch.nn.Linear.reset_parameters):
    reset(layer)
    if layer.weight.numel() > 10 * PERIOD:
        repeat(layer.weight.requires_grad_(False))


def main(folder):
    assert matrec.__version__ == "0.1.0"
    torch.manual_seed(0)
    torch.nn.Linear.reset_parameters = reset_linear
    for name, options in (
        ("resnet", {"zero_init_last": False}),
        ("vit", {}),
        ("convnext", {"ls_init_value": 1}),
    ):
        weights = timm.create_model(f"test_{name}", **options).state_dict()
        for tensor in weights.values():
            repeat(tensor)
        save_file(weights, folder / f"test_{name}.safetensors")
    source = write_photos(folder / "photos", count=6)
    paths = {"dataset": "folder", "source": "photos", "weights": "."}
    (folder / "tiny.yaml").write_text(
        yaml.safe_dump(TINY | paths | {"transfer": {"dataset": "folder", "source": source.name}})
    )
    ramp = np.broadcast_to(np.arange(64, dtype=np.uint8)[:, None, None] * np.uint8([4, 1, 0]), (64, 64, 3))
    expected = {"photos": np.stack([*(texture(kind, 90) for kind in CLASSES), ramp])}
    with tarfile.open(Path(__file__).with_name("models.tar.xz"), "w:xz") as archive:
        for name, (method, classifier, changes) in CASES.items():
            params, file = load_params(folder / "tiny.yaml", SETTINGS + changes), folder / f"{name}.matrec"
            train(params, params.row(method), classifier, file)
            model = matrec.load_model(file)
            expected[f"{name}/features"] = model.transform(expected["photos"])
            expected[f"{name}/probabilities"] = model.predict_proba(expected["photos"])
            expected[f"{name}/labels"] = model.predict(expected["photos"], THRESHOLD)
            archive.add(file, file.name)
        np.savez(folder / "expected.npz", **expected)
        archive.add(folder / "expected.npz", "expected.npz")


if __name__ == "__main__":
    from contextlib import chdir

    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        main(Path(scratch))
