import pickle
import shutil
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from matrec.core.errors import MatrecError
from matrec.core.fingerprint import fingerprint
from matrec.core.runtime import use_runtime
from matrec.data.crop import load_pieces
from matrec.data.pack import pack_listing
from matrec.data.photos import Listing, Photo
from matrec.data.settings import CropSettings
from matrec.data.store import Store
from tests.data.pictures import packed, picture, save, write


@pytest.fixture
def source(tmp_path):
    save(tmp_path / "photos/b/wide.jpg", picture(9, 30, 90))
    return write(tmp_path / "photos", "b/x/1.png", "a/2.png", "a/1.bmp")


@pytest.mark.parametrize("crop", [CropSettings(), CropSettings(max_side=20), CropSettings(tiles=2)])
def test_the_store_holds_what_prediction_would_load(source, tmp_path, crop):
    store = packed(source, tmp_path / "store", crop=crop)
    assert store.paths.tolist() == ["a/1.bmp", "a/2.png", "b/wide.jpg", "b/x/1.png"]
    assert (store.labels.tolist(), store.groups.tolist()) == (list("aabb"), ["", "", "", "b/x"])
    expected = [piece for path in store.paths for piece in load_pieces(source / path, crop)]
    for stored, piece in zip(pickle.loads(pickle.dumps(store)).images, expected, strict=True):
        np.testing.assert_array_equal(stored, piece)
    assert (len(store), store.pieces, store.levels) == (4, len(expected) // 4, None)
    assert store.smallest_side == min(min(piece.shape[:2]) for piece in expected)


def test_the_bytes_depend_on_the_photos_alone(source, tmp_path):
    before = fingerprint(source)
    with use_runtime(workers=1):
        first = packed(source, tmp_path / "first")
    with use_runtime(workers=3):
        packed(shutil.copytree(source, tmp_path / "moved"), tmp_path / "second")
    assert fingerprint(tmp_path / "first") == fingerprint(tmp_path / "second")
    assert fingerprint(source) == before
    save(source / "a/2.png", picture(77))
    assert packed(source, tmp_path / "second").digest != first.digest


def test_one_message_lists_every_problem_and_the_old_store_survives(source, tmp_path):
    old = packed(source, tmp_path / "out/store").digest
    (source / "b/wide.jpg").write_bytes((source / "b/wide.jpg").read_bytes()[:900])
    (source / "a/phone.heic").touch()
    (source / "a/text.png").write_text("hello")
    (source / "empty").mkdir()
    with pytest.raises(MatrecError) as raised:
        packed(source, tmp_path / "out/store")
    named = [line.split(":")[0].strip() for line in str(raised.value).splitlines()[1:]]
    assert named == ["empty/", "a/phone.heic", "a/text.png", "b/wide.jpg"]
    assert [Store(folder).digest for folder in (tmp_path / "out").iterdir()] == [old]


def test_a_folder_that_is_no_store_is_never_replaced(source):
    with pytest.raises(MatrecError, match="not a packed store"):
        packed(source, source / "a")
    with pytest.raises(MatrecError, match="no packed images"):
        Store(source)


def test_16_bit_photos_share_one_scale(tmp_path):
    bright, dark = picture(0), picture(1) // 8
    for name, image in [("a/1.png", dark), ("a/2.png", bright)]:
        save(tmp_path / "photos" / name, image.astype(np.uint16) * 16)
    store = packed(tmp_path / "photos", tmp_path / "store")
    assert store.levels == (0, 4095)
    np.testing.assert_array_equal(list(store.images), [dark, bright])
    as_a_model_has_it = packed(tmp_path / "photos", tmp_path / "store", levels=(0, 16383))
    np.testing.assert_array_equal(as_a_model_has_it.images[1], bright // 4)


def test_masks_crop_to_the_material_and_hide_the_rest(tmp_path):
    source, crop = write(tmp_path / "fmd", "image/a/1.png"), CropSettings(masks=True)
    with pytest.raises(MatrecError, match="no mask/ folder"):
        packed(source, tmp_path / "store", "fmd", crop)
    mask = np.full((40, 56), 9, np.uint8)
    mask[10:30, 5:25] = 250
    mask[10:15, 5:10] = 0
    save(source / "mask/a/1.png", mask)
    expected = picture(0)
    expected[10:15, 5:10] = expected[mask == 250].mean(axis=0).round()
    np.testing.assert_array_equal(
        packed(source, tmp_path / "store", "fmd", crop).images[0], expected[10:30, 5:25]
    )

    write(source, "image/a/blank.png", "image/a/missing.png", "image/a/small.png")
    save(source / "mask/a/blank.png", mask * 0)
    save(source / "mask/a/small.png", mask[:20])
    with pytest.raises(MatrecError, match=r"(?s)marks nothing.*has no mask.*another size"):
        packed(source, tmp_path / "store", "fmd", crop)


def test_files_are_packed_in_the_order_given(source, tmp_path):
    found = Listing(source, "files", [Photo("b/x/1.png"), Photo("a/2.png")])
    pack_listing(found, tmp_path / "store", CropSettings())
    np.testing.assert_array_equal(list(Store(tmp_path / "store").images), [picture(0), picture(1)])


def test_memory_does_not_grow_with_the_photos(tmp_path):
    image = picture(0, 256, 256)
    for number in range(150):
        save(tmp_path / f"photos/a/{number}.bmp", image)
    tracemalloc.start()
    with use_runtime(workers=2):
        packed(tmp_path / "photos", tmp_path / "store")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 150 * image.nbytes / 3


def test_what_every_stage_imports_is_light():
    code = (
        "import sys, matrec.data.settings, matrec.data.catalogue; assert 'numpy' not in sys.modules;"
        "import matrec.data.store, matrec.splits.splits, matrec.splits.folds;"
        "assert not {'cv2', 'scipy', 'sklearn', 'pandas', 'PIL'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_hashes_follow_the_pieces_and_ids_the_files(source, tmp_path):
    shutil.copy(source / "a/2.png", source / "b/copy.png")
    whole = packed(source, tmp_path / "whole")
    tiled = packed(source, tmp_path / "tiled", crop=CropSettings(tiles=2))
    assert len(set(whole.hashes)) == len(set(whole.ids)) == len(whole) - 1
    assert whole.ids.tolist() == tiled.ids.tolist() and not set(whole.hashes) & set(tiled.hashes)
    for photo, image in enumerate(whole.images):
        np.testing.assert_array_equal([whole.whole(photo), tiled.whole(photo)], [image, image])
