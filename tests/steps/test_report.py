"""From a folder of photos to the report, and to `matrec compare`."""

import base64
import io
import re
import shutil

import numpy as np
import pandas as pd
from PIL import Image

from matrec.commands.compare import compare
from matrec.commands.evaluate import evaluate
from matrec.params import load_params
from tests import support


def test_wrong_labels_are_found_photos_are_whole_and_other_crops_are_paired(tmp_path):
    photos = tmp_path / "line-3"
    for kind in support.CLASSES:
        for seed in range(12):
            pair = np.hstack([support.texture(kind, seed), support.texture(kind, 100 + seed)])
            support.save_image(photos / kind / f"{seed}.png", pair)
    (photos / "stripes/0.png").rename(photos / "grain/misfiled.png")
    shutil.copy(photos / "blobs/1.png", photos / "stripes/copy.png")
    fixed = ["dataset=folder", f"source={photos}", "splits.specimen=none", "classify.classifiers=[linear]"]
    for name, tiles in {"whole": 0, "tiled": 2}.items():
        params = load_params(None, [*fixed, f"crop.tiles={tiles}", f"crop.max_side={32 if tiles else 512}"])
        evaluate(params.selecting(["lbp-u2"]), tmp_path / name)

    suspects = pd.read_csv(tmp_path / "whole/suspects.csv")
    assert list(suspects["path"][:3]) == ["stripes/copy.png", "blobs/1.png", "grain/misfiled.png"]
    assert list(suspects["suggested"][:3]) == ["blobs", "stripes", "stripes"]
    curve = pd.read_csv(tmp_path / "whole/plots/learning_curve.csv")
    assert curve["value"].iloc[-1] == pd.read_csv(tmp_path / "whole/results.csv")["balanced_accuracy"][0]
    assert len(curve) == 4
    page = (tmp_path / "tiled/report.html").read_text(encoding="utf-8")
    pictures = map(base64.b64decode, re.findall(r"image/jpeg;base64,([\w+/=]+)", page))
    assert {Image.open(io.BytesIO(picture)).size for picture in pictures} == {(128, 64)}
    assert "line-3" in page and b"line-3" not in (tmp_path / "tiled/run.json").read_bytes()
    text = " ".join(compare([str(tmp_path / "whole"), str(tmp_path / "tiled")]).split())
    assert "the same 37 photos" in text and "| crop.tiles | 0 | 2 |" in text
