import io
import json
from base64 import b64encode
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from matrec.core.errors import MatrecError
from matrec.data.layouts import open_source
from matrec.data.settings import CropSettings
from matrec.maps.labels import UNLABELLED
from matrec.maps.settings import MaskSettings
from matrec.maps.store import pack_masked
from tests.support import save_image, texture

MASK = np.kron(np.random.default_rng(0).integers(3, size=(8, 8)), np.ones((8, 8))).astype(np.uint8)
COLOURS = np.uint8([(0, 0, 0), (255, 0, 0), (0, 128, 255)])


def with_palette(indices, colours):
    picture = Image.fromarray(indices.astype(np.uint8))
    picture.putpalette(np.uint8(colours).tobytes())
    return picture


def pack(
    root, masks, source="photos", folder="masks", photos=None, region=(0, 0, 1, 1), model=(), **settings
):
    """`masks` are {path under root: array, PIL image or LabelMe content}."""
    for seed, path in enumerate(photos or [f"{source}/{Path(path).stem}.png" for path in masks]):
        save_image(root / path, texture("grain", seed))
    for path, mask in masks.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(mask, dict):
            (root / path).write_text(json.dumps(mask))
        else:
            (Image.fromarray(mask) if isinstance(mask, np.ndarray) else mask).save(root / path)
    with open_source("folder", root / source, labelled=False) as found:
        crop = CropSettings(max_side=0, region=region)
        return pack_masked(found, root / folder, root / ".store", crop, MaskSettings(**settings), *model)


def named(store, photo=0):
    return np.append(store.classes, [""] * 256)[store.masks[photo]]


FORMS = {
    "grey.png": (lambda mask: 10 * mask, ["0", "10", "20"]),
    "grey.bmp": (lambda mask: 10 * mask, ["0", "10", "20"]),
    "deep.tif": (lambda mask: 300 * mask.astype(np.uint16), ["0", "300", "600"]),
    "grey-as-rgb.png": (lambda mask: np.dstack([mask] * 3), ["0", "1", "2"]),
    "colour.png": (lambda mask: COLOURS[mask], ["0", "#ff0000", "#0080ff"]),
    "palette.png": (lambda mask: with_palette(mask, COLOURS), ["0", "1", "2"]),
    "palette.tif": (lambda mask: with_palette(mask, COLOURS), ["0", "1", "2"]),
    "binary.png": (lambda mask: Image.fromarray(mask > 0), ["0", "255", "255"]),
    "layer.png": (
        lambda mask: np.dstack([COLOURS[mask], 90 * np.uint8(mask > 0)]),
        ["", "#ff0000", "#0080ff"],
    ),
}


@given(st.sampled_from(sorted(FORMS)), st.integers(0, 99))
def test_any_form_of_a_mask_gives_its_classes(tmp_path_factory, form, seed):
    mask, (make, names) = np.random.default_rng(seed).permuted(MASK, axis=seed % 2), FORMS[form]
    store = pack(tmp_path_factory.mktemp("form"), {f"masks/a{form[-4:]}": make(mask)})
    np.testing.assert_array_equal(named(store), np.array(names)[mask])
    assert store.counts.sum() == np.count_nonzero(named(store))


def test_palettes_in_different_orders_are_read_by_colour(tmp_path):
    masks = {"masks/a.png": with_palette(MASK, COLOURS), "masks/b.png": with_palette(2 - MASK, COLOURS[::-1])}
    store = pack(tmp_path, masks | {"masks/c.png": COLOURS[MASK]})
    assert all((named(store, photo) == named(store, 2)).all() for photo in (0, 1))


def test_a_model_s_legend_reads_a_renumbered_palette(tmp_path):
    first = pack(tmp_path / "1", {"masks/a.png": with_palette(MASK, COLOURS)}, legend={1: "rust"})
    model = None, first.legend, first.classes
    second = pack(tmp_path / "2", {"masks/a.png": with_palette(2 - MASK, COLOURS[::-1])}, model=model)
    np.testing.assert_array_equal(second.masks[0], first.masks[0])


@pytest.mark.parametrize("red", ["red", "FF0000", "#f00", "255,0,0"])
def test_a_legend_names_merges_and_leaves_out(tmp_path, red):
    store = pack(
        tmp_path, {"masks/a.png": COLOURS[MASK]}, legend={red: "rust", "0080ff": "rust"}, unlabelled=0
    )
    np.testing.assert_array_equal(store.masks[0], np.where(MASK, 0, UNLABELLED))
    assert store.classes.tolist() == ["rust"]


def test_a_region_cuts_photo_and_mask_alike(tmp_path):
    store = pack(tmp_path, {"masks/a.png": MASK}, region=(0.25, 0, 1, 0.5))
    np.testing.assert_array_equal(store.masks[0], MASK[:32, 16:])
    np.testing.assert_array_equal(store.images[0], texture("grain", 0)[:32, 16:])


def test_soft_edges_between_black_and_white_are_two_classes(tmp_path):
    disc = cv2.circle(np.zeros((64, 64), np.uint8), (30, 30), 20, 255, -1, cv2.LINE_AA)
    np.testing.assert_array_equal(pack(tmp_path, {"masks/a.png": disc}).masks[0], disc > 127)


@pytest.mark.parametrize(
    ("photos", "masks", "source", "folder"),
    [
        (["p/a.jpg", "p/b.jpg"], ["p/a.png", "p/b.png"], "p", "p"),
        (["p/a.png", "p/b.png"], ["p/a_mask.png", "p/B-Mask.png"], "p", "p"),
        (["p/a.png", "p/b.png"], ["p/painted/a.png", "p/painted/b.png"], "p", "p/painted"),
        (["p/x/a.png", "p/y/a.png"], ["m/x/a.png", "m/y/a.png"], "p", "m"),
        (["s/test/a.png", "s/train/a.png"], ["s/test_annot/a.png", "s/train_annot/a.png"], "s", "s"),
        (["s/images/a.png", "s/images/b.png"], ["s/masks/a.png", "s/masks/b.png"], "s/images", "s"),
    ],
)
def test_each_photo_finds_its_own_mask(tmp_path, photos, masks, source, folder):
    store = pack(tmp_path, dict(zip(masks, [MASK, MASK.T], strict=True)), source, folder, photos)
    np.testing.assert_array_equal(list(store.masks), [MASK, MASK.T])
    assert set(store.labels) == {""}


def test_folders_are_specimens(tmp_path):
    store = pack(
        tmp_path,
        dict.fromkeys(["masks/a.png", "masks/b.png", "masks/c.png"], MASK),
        photos=["photos/x/a.png", "photos/x/b.png", "photos/y/c.png"],
    )
    assert store.groups.tolist() == ["x", "x", "y"]


@pytest.mark.parametrize(
    ("masks", "message"),
    [
        ({"masks/b.png": MASK}, r"a\.png: it has no mask"),
        (
            {"masks/a.png": MASK[:50]},
            r"a\.png, the mask of a\.png: it is 64 x 50 pixels, and its photo 64 x 64",
        ),
        ({"masks/a.jpg": COLOURS[MASK]}, r"a\.jpg.*JPEG has smeared"),
        ({"masks/a.png": cv2.GaussianBlur(COLOURS[MASK], (3, 3), 1)}, r"a\.png.*thin fringes"),
        (
            {"masks/a_mask.png": MASK, "masks/a_gt.png": MASK},
            r"a_gt\.png and .*a_mask\.png could be its mask",
        ),
        ({"masks/a.json": {"camera": 1}}, r"a\.json.*no LabelMe file"),
        ({"masks/a.json": {"shapes": [], "imageWidth": 10**9}}, "1000000000 x 64 pixels"),
    ],
)
def test_a_bad_mask_is_named(tmp_path, masks, message):
    with pytest.raises(MatrecError, match=message):
        pack(tmp_path, masks, photos=["photos/a.png"])


def test_one_mask_cannot_serve_two_photos(tmp_path):
    with pytest.raises(MatrecError, match=r"could be the mask of x/a\.png and of y/a\.png"):
        pack(tmp_path, {"masks/a.png": MASK}, photos=["photos/x/a.png", "photos/y/a.png"])


def test_a_legend_that_fits_nothing_is_refused(tmp_path):
    with pytest.raises(MatrecError, match="names none of the values"):
        pack(tmp_path, {"masks/a.png": MASK}, legend={"red": "rust"})


def test_labelme_shapes_are_drawn_in_order(tmp_path):
    Image.fromarray(np.eye(3, dtype=bool)).save(patch := io.BytesIO(), "PNG")
    shapes = [
        {"label": "rust", "points": [[2, 2], [30, 2], [30, 20], [2, 20]]},
        {"label": "paint", "shape_type": "rectangle", "points": [[40, 30], [20, 10]]},
        {"label": "__ignore__", "shape_type": "rectangle", "points": [[0, 60], [63, 63]]},
        {
            "label": "rust",
            "shape_type": "mask",
            "points": [[50, 40], [52, 42]],
            "mask": b64encode(patch.getvalue()).decode(),
        },
    ]
    expected = np.full((64, 64), "background")
    expected[2:21, 2:31], expected[10:31, 20:41], expected[60:] = "rust", "paint", ""
    expected[[40, 41, 42], [50, 51, 52]] = "rust"
    lines = [{"label": "rust", "shape_type": "linestrip", "points": [[0, 9], [63, 9]]}]
    masks = {"photos/a.json": {"shapes": shapes}, "photos/b.json": {"shapes": lines}}
    store = pack(tmp_path, masks, folder="photos")
    np.testing.assert_array_equal(named(store), expected)
    assert np.flatnonzero((named(store, 1) != "").any(axis=1)).tolist() == [7, 8, 9, 10, 11]
