"""Sources as they are published and kept, each read as its owner means it or refused with the cause."""

import json
import re
import unicodedata

import numpy as np
import pytest
from openpyxl import Workbook

from matrec.core.errors import MatrecError
from matrec.data.inputs import find_photos
from matrec.data.layouts import open_source
from matrec.data.reach import files_outside
from matrec.data.settings import FileSettings
from matrec.data.summary import summarise
from tests.data.pictures import save, write
from tests.data.test_layouts import touch

MASK = np.pad(np.full((20, 20), 255, np.uint8), ((10, 10), (18, 18)))


def listed(source, labelled=True, **files):
    with open_source("folder", source, labelled, FileSettings(**files)) as found:
        return found


def meaning(source, **files):
    found = listed(source, **files)
    assert found.problems == []
    return {
        photo.path: " ".join(filter(None, (photo.label, photo.group, *photo.roles))) for photo in found.photos
    }


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("training_set/{}", "test_set/{}"),
        ("seg_train/seg_train/{}", "seg_test/seg_test/{}"),
        ("data/train_images/{}", "data/test_images/{}"),
        ("TrainSet/{}", "TestSet/{}"),
        ("images/train/{}", "images/test/{}"),
        ("train/images/{}", "test/images/{}"),
        ("train2017/{}/Imgs", "test2017/{}/Imgs"),
        ("{}/train", "{}/test"),
    ],
)
def test_sets_are_no_classes(tmp_path, train, test):
    expected = {
        f"{folder.format(label)}/1.png": f"{label} {role}"
        for role, folder in (("train", train), ("test", test))
        for label in ("oak", "cork")
    }
    assert meaning(touch(tmp_path, *expected)) == expected


@pytest.mark.parametrize("classes", [("bend_test", "tensile_test"), ("mask", "paper"), ("labels", "bottles")])
def test_classes_may_have_such_names(tmp_path, classes):
    expected = {f"{label}/1.png": label for label in classes}
    assert meaning(write(tmp_path, *expected)) == expected


def test_a_test_folder_without_classes_is_left_for_predicting(tmp_path):
    found = listed(touch(tmp_path, "train/oak/1.png", "train/cork/1.png", "test/7.png"))
    assert (len(found.photos), list(found.ignored), found.problems) == (2, ["test/7.png"], [])


@pytest.mark.parametrize(
    ("paths", "words"),
    [
        (["train_images/1.png", "test_images/2.png"], "one subfolder per class"),
        (["images/1.jpg", "annotations/1.png"], "annotations/1.png: a mask.*--masks"),
        (["oak/1.mp4", "cork/1.mov"], "a video"),
        (["images/1.jpg", "labels.xls"], "labels.xls: no table"),
    ],
)
def test_a_source_without_classes_is_refused_with_the_cause(tmp_path, paths, words):
    with pytest.raises(MatrecError, match=words):
        listed(touch(tmp_path, *paths))


def test_a_class_of_videos_does_not_vanish(tmp_path):
    [problem] = listed(touch(tmp_path, "oak/p1/1.tga", "oak/p2/1.tga", "cork/1.mp4")).problems
    assert problem.startswith("cork/: this class has no photos, but a video")


def test_folds_that_mirror_each_other_are_refused_with_a_remedy_that_works(tmp_path):
    expected = {f"fold{number}/{label}/1.png": label for number in (1, 2) for label in ("oak", "cork")}
    [problem] = listed(touch(tmp_path, *expected)).problems
    assert meaning(tmp_path, label=re.search("files.label=(.*?)'", problem)[1]) == expected


@pytest.mark.parametrize(
    "mask",
    ["{}/1.png", "{}/1_mask.png", "{}/1-gt.jpg", "{}/1.jpg.png", "{}/masks/1.png", "ground_truth/{}/1.png"],
)
def test_masks_are_no_photos_and_find_theirs(tmp_path, mask):
    write(tmp_path, "cork/1.jpg", "oak/1.jpg")
    for label in ("cork", "oak"):
        save(tmp_path / mask.format(label), MASK)
    assert meaning(tmp_path) == {"cork/1.jpg": "cork", "oak/1.jpg": "oak"}
    assert [photo.mask for photo in listed(tmp_path).photos] == [mask.format("cork"), mask.format("oak")]
    assert len(find_photos([tmp_path]).paths) == 2


def test_photos_that_share_a_name_are_both_photos(tmp_path):
    assert len(meaning(write(tmp_path, "oak/1.jpg", "oak/1.png", "oak/1_label.jpg"))) == 3


def test_spellings_of_a_class_are_joined_and_bins_are_skipped(tmp_path):
    touch(tmp_path, "oak/p/1.png", "oak/p/2.png", "Oak/P/3.png", "#recycle/1.png", "oak/@__thumb/1.png")
    found = listed(touch(tmp_path, " oak/p/4.png"))
    assert [(photo.label, photo.group) for photo in found.photos] == [("oak", "oak/p")] * 4
    assert "'oak' and ' oak' and 'Oak' are one class" in summarise(found)


def test_patterns_take_classes_from_names_and_exclude_files(tmp_path):
    touch(tmp_path, "train/oak_1.jpg", "train/cork_1.jpg", "test/oak_2.jpg", "test/7.jpg", "old/oak_3.jpg")
    assert len(listed(tmp_path, label="^([a-z]+)_").problems) == 2
    assert meaning(tmp_path, label="^([a-z]+)_", exclude=r"^old/|7\.") == {
        "train/oak_1.jpg": "oak train",
        "train/cork_1.jpg": "cork train",
        "test/oak_2.jpg": "oak test",
    }


def test_the_summary_names_layout_classes_and_unused_files(tmp_path):
    touch(tmp_path, "a/1.png", "a/2.png", "b/1.png", "b/1.mp4", "b/2.mp4", "sizes.csv")
    assert summarise(listed(tmp_path)) == (
        "Read 3 photos from class folders. 2 classes: a (2), b (1). "
        "3 files not used: 2 x a video, 1 x a table that is not read (sizes.csv)."
    )


CLASSES = {"oak/1.jpg": "oak", "oak/2.jpg": "oak", "cork/3.jpg": "cork"}


def test_a_table_of_some_photos_does_not_take_over(tmp_path):
    (touch(tmp_path, *CLASSES) / "notes.csv").write_text("file,label\noak/1.jpg,Oak\n")
    assert (meaning(tmp_path), list(listed(tmp_path).ignored)) == (CLASSES, ["notes.csv"])
    (tmp_path / "notes.csv").write_text("file,label\noak/1.jpg,blurred\n")
    with pytest.raises(MatrecError, match="lists 1 of the 3 photos") as raised:
        listed(tmp_path)
    assert meaning(tmp_path, exclude=re.search("exclude=(.*)'", str(raised.value))[1]) == CLASSES
    assert meaning(tmp_path / "notes.csv") == {"oak/1.jpg": "blurred"}
    assert list(listed(tmp_path / "notes.csv").ignored) == ["oak/2.jpg"]


def test_a_list_of_class_names_is_no_table_of_photos(tmp_path):
    (touch(tmp_path, *CLASSES) / "classes.csv").write_text("id,label\n1,oak\n2,cork\n")
    assert meaning(tmp_path) == CLASSES


@pytest.mark.parametrize(
    "text",
    [
        "image_id,label\n1.jpg,oak\n2.jpg,cork\n",
        "id,target\n1,oak\n2,cork\n1,oak\n",
        "filename, cork, oak\n1.JPG, 0, 1\n2.JPG, 1, 0\n",
        "path,class\nC:\\me\\train_images\\1.jpg,oak\nC:\\me\\train_images\\2.jpg,cork\n",
    ],
)
def test_a_competition(tmp_path, text):
    touch(tmp_path, "train_images/1.jpg", "train_images/2.jpg", "test_images/1.jpg")
    (tmp_path / "train.csv").write_text(text)
    (tmp_path / "sample_submission.csv").write_text("image_id,label\n1.jpg,oak\n")
    expected = {"train_images/1.jpg": "oak", "train_images/2.jpg": "cork"}
    assert meaning(tmp_path) == meaning(tmp_path / "train.csv") == expected


def test_a_name_that_fits_two_files_is_a_problem(tmp_path):
    (touch(tmp_path, "a/1.jpg", "b/1.jpg", "a/2.jpg") / "t.csv").write_text("file,label\n1.jpg,x\n2.jpg,y\n")
    assert "could be a/1.jpg or b/1.jpg" in listed(tmp_path / "t.csv").problems[0]


def test_each_set_has_its_own_table(tmp_path):
    touch(tmp_path, "train/day0/1.png", "train/day1/2.png", "test/day0/1.png")
    (tmp_path / "train/metadata.csv").write_text("file_name,label\nday0/1.png,oak\nday1/2.png,cork\n")
    (tmp_path / "test/metadata.jsonl").write_text(json.dumps({"file_name": "day0/1.png", "label": "cork"}))
    assert meaning(tmp_path) == {
        "train/day0/1.png": "oak train",
        "train/day1/2.png": "cork train",
        "test/day0/1.png": "cork test",
    }


def test_a_workbook(tmp_path):
    book = Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet()
    for row in (["Samples"], [], ["Image", "Class"], [1, 304.0], [2, "01"]):
        sheet.append(row)
    book.save(touch(tmp_path, "images/1.png", "images/2.png", "~$labels.xlsx") / "labels.xlsx")
    assert meaning(tmp_path) == {"images/1.png": "304", "images/2.png": "01"}


@pytest.mark.parametrize(("on_disk", "in_table"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_a_table_finds_files_in_either_unicode_form(tmp_path, on_disk, in_table):
    touch(tmp_path, "plain.png", unicodedata.normalize(on_disk, "liège/é.png"))
    text = unicodedata.normalize(in_table, "path,label\nplain.png,a\nliège/é.png,b\n")
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    assert [(tmp_path / path).is_file() for path in meaning(tmp_path)] == [True, True]


def test_predict_takes_a_table_in_its_order(tmp_path):
    (touch(tmp_path, "a.png", "b.png", "c.png") / "t.csv").write_text("file\nb.png\ngone.png\na.png\n")
    paths, summary = find_photos([tmp_path / "t.csv"])
    assert [path.name for path in paths] == ["b.png", "gone.png", "a.png"]
    assert "1 file not used" in summary


def test_files_outside_a_source_are_known(tmp_path):
    touch(tmp_path, "far.png", "set/near.png")
    assert files_outside(tmp_path / "set") == []
    (tmp_path / "set/t.csv").write_text("path,label\n../far.png,a\nnear.png,b\n")
    assert [path.name for path in files_outside(tmp_path / "set")] == ["far.png"]
    assert [path.name for path in files_outside(tmp_path / "set/t.csv")] == ["far.png", "near.png"]


def test_a_table_in_a_folder_of_its_own_keeps_the_sets_that_the_photos_lie_in(tmp_path):
    touch(tmp_path, "train/1.png", "test/2.png", "meta/t.csv")
    (tmp_path / "meta/t.csv").write_text(
        "path,label\n../train/1.png,oak\n../test/2.png,\uff4f\uff41\uff4b.\n", "utf-8"
    )
    assert meaning(tmp_path) == {"train/1.png": "oak train", "test/2.png": "oak test"}
    assert listed(tmp_path).ignored == {}
