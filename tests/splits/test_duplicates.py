import cv2
import numpy as np
import pytest
from PIL import Image

from matrec.data.signatures import SIGNATURE, signature
from matrec.splits.duplicates import find_duplicates, shared_photos
from tests.data.pictures import jpeg, packed, picture, save

Y, X = np.mgrid[:128, :128]


def sets_of(images):
    return find_duplicates(np.array([signature(image) for image in images]))


def resized(image, factor, method=Image.Resampling.BICUBIC):
    size = [round(side * factor) for side in image.shape[1::-1]]
    return np.asarray(Image.fromarray(image).resize(size, method))


@pytest.mark.parametrize("blur", [0.3, 1, 4])
@pytest.mark.parametrize(
    "copy",
    [
        lambda image: image,
        lambda image: jpeg(image, 50),
        lambda image: resized(image, 1.7),
        lambda image: resized(image, 0.3),
        lambda image: jpeg(resized(image, 0.5), 75),
        lambda image: cv2.resize(image, None, fx=0.7, fy=0.7),
    ],
    ids=["same", "jpeg", "enlarged", "shrunk", "shrunk-jpeg", "aliased"],
)
def test_copies_are_found_and_nothing_else(blur, copy):
    images = [picture(seed, 120, 160, blur) for seed in range(8)]
    sets = sets_of(images + [copy(image) for image in images])
    assert sets.tolist() == [*range(8), *range(8)]


@pytest.mark.parametrize(
    ("layout", "noise"),
    [
        (128 + 0 * X, 1),
        (128 + 0 * X, 40),
        (200 - ((X - 64) ** 2 + (Y - 64) ** 2) / 100, 2),
        (128 + 60 * np.sin(X / 2), 4),
        (128 + 60 * np.sin((X + Y) / 3), 10),
        (80 + 100 * ((X // 8 + Y // 8) % 2), 10),
    ],
    ids=["flat", "grain", "vignette", "stripes", "diagonal", "checks"],
)
def test_shots_that_share_only_their_layout_stay_apart(layout, noise):
    shots = layout[..., None] + np.random.default_rng(0).normal(0, noise, (30, 128, 128, 3))
    assert len(set(sets_of(shots.round().clip(0, 255).astype(np.uint8)))) == 30


def test_blank_frames_are_copies_only_when_identical():
    frames = [np.full((20, 20, 3), level, np.uint8) for level in (100, 101, 100, 0)]
    assert sets_of(frames).tolist() == [0, 1, 0, 2]


def test_a_crowd_of_copies_hides_none():
    image = picture(0, 64, 64)
    crowd = np.array([signature(jpeg(image, quality)) for quality in range(60, 100)] * 50, SIGNATURE)
    crowd["exact"] = range(len(crowd))
    assert len(set(find_duplicates(crowd))) == 1


def test_shared_photos_across_stores(tmp_path):
    images = [picture(seed, 90, 120) for seed in range(4)]
    for number, image in enumerate(images):
        save(tmp_path / f"target/a/{number}.png", image)
        save(tmp_path / f"other/{9 - number}.jpg", resized(image, 0.6))
    target = packed(tmp_path / "target", tmp_path / "target-store")
    other = packed(tmp_path / "other", tmp_path / "other-store", labelled=False)
    assert other.paths[shared_photos(target, np.array([0, 2]), other)].tolist() == ["7.jpg", "9.jpg"]
    assert len(shared_photos(target, np.array([], int), other)) == 0


@pytest.mark.parametrize("grain", [2, 6])
def test_a_shared_caption_makes_no_copy_and_hides_none(grain):
    photos = np.random.default_rng(0).normal(120, grain, (6, 384, 512, 1)).astype(np.uint8).repeat(3, axis=3)
    for photo in photos:
        photo[362:], photo[350:356, 380:490] = 0, 255
        cv2.putText(photo, "15.0 kV  x500  WD 10 mm", (10, 378), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255,) * 3)
    assert sets_of([*photos, jpeg(photos[0], 95)]).tolist() == [*range(6), 0]


@pytest.mark.parametrize("backdrop", [picture(99, 240, 320, 4), np.full((240, 320, 3), 230, np.uint8)])
def test_small_parts_on_one_backdrop_are_no_copies(backdrop):
    photos = np.repeat(backdrop[None], 60, axis=0)
    for seed, photo in enumerate(photos):
        photo[100:132, 140:172] = picture(seed, 32, 32, 2)
    assert sets_of([*photos, jpeg(photos[0], 90)]).tolist() == [*range(60), 0]
