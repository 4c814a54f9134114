import unicodedata

import pytest

from matrec.core.errors import MatrecError
from matrec.data.inputs import find_photos
from matrec.data.layouts import open_source


def touch(folder, *paths):
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).touch()
    return folder


def listed(source, name="folder", labelled=True):
    with open_source(name, source, labelled) as found:
        return found


def rows(found):
    assert found.problems == []
    return [(photo.path, photo.label, photo.group, *photo.roles) for photo in found.photos]


JUNK = ["a/Thumbs.db", ".DS_Store", "a/._1.jpg", "__MACOSX/a/1.jpg", "a/.ipynb_checkpoints/1.jpg"]


def test_class_folders_ignore_junk_and_name_other_files(tmp_path):
    found = listed(touch(tmp_path, "b/1.JPG", "a/1.jpg", "a/notes.txt", *JUNK))
    assert rows(found) == [("a/1.jpg", "a", ""), ("b/1.JPG", "b", "")]
    assert list(found.ignored) == ["a/notes.txt"]


def test_specimen_folders_inside_a_wrapper(tmp_path):
    touch(tmp_path, "set/README.txt", "set/a/x/1.png", "set/a/x/day/2.png", "set/b/x/1.png")
    assert [row[1:] for row in rows(listed(tmp_path))] == [("a", "a/x"), ("a", "a/x"), ("b", "b/x")]


def test_one_class_is_not_taken_for_a_wrapper(tmp_path):
    assert rows(listed(touch(tmp_path, "a/1.png"))) == [("a/1.png", "a", "")]


def test_train_val_test_folders(tmp_path):
    touch(tmp_path, "Train/a/1.png", "valid/a/1.png", "test/a/x/1.png")
    assert [row[1:] for row in rows(listed(tmp_path))] == [
        ("a", "", "train"),
        ("a", "a/x", "test"),
        ("a", "", "val"),
    ]


def test_a_class_may_be_called_train(tmp_path):
    assert [row[1] for row in rows(listed(touch(tmp_path, "train/1.png", "bus/1.png")))] == ["bus", "train"]


@pytest.mark.parametrize("inside", ["", "image"])
def test_masks_are_no_class(tmp_path, inside):
    touch(tmp_path, "image/a/1.jpg", "image/b/1.jpg", "image/b/plot.m", "mask/a/1.jpg", "mask/b/1.jpg")
    assert [row[1:] for row in rows(listed(tmp_path / inside, "fmd"))] == [("a", ""), ("b", "")]


def test_decomposed_accents_give_the_same_label(tmp_path):
    touch(tmp_path, unicodedata.normalize("NFD", "liège/1.png"))
    assert listed(tmp_path).photos[0].label == "liège"


def test_strays_and_empty_classes_are_problems_only_when_labels_matter(tmp_path):
    touch(tmp_path, "a/1.png", "empty/Thumbs.db", "stray.png")
    assert [problem.split(":")[0] for problem in listed(tmp_path).problems] == ["stray.png", "empty/"]
    assert rows(listed(tmp_path, labelled=False)) == [("stray.png", "", ""), ("a/1.png", "a", "")]


def test_linked_folders_are_followed_but_loops_are_not(tmp_path):
    touch(tmp_path, "set/a/1.png", "elsewhere/1.png")
    (tmp_path / "set/b").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "set/a/loop").symlink_to(tmp_path / "set")
    assert [row[0] for row in rows(listed(tmp_path / "set"))] == ["a/1.png", "b/1.png"]


@pytest.mark.parametrize(
    ("name", "prefix", "val", "role"), [("dtd", "", "val", "val"), ("minc-2500", "images/", "validate", "")]
)
def test_official_lists(tmp_path, name, prefix, val, role):
    touch(tmp_path, *(f"set/images/a/{number}.jpg" for number in range(3)), "set/labels/x", "set/imdb/x.mat")
    for split, order in [(1, "012"), (2, "210")]:
        for part, number in zip(["train", val, "test"], order, strict=True):
            (tmp_path / f"set/labels/{part}{split}.txt").write_text(f"{prefix}a/{number}.jpg\n")
    expected = [("train", "test"), (role, role), ("test", "train")]
    assert [row[3:] for row in rows(listed(tmp_path, name))] == expected
    (tmp_path / "set/images/a/2.jpg").unlink()
    assert "a/2.jpg: the official splits list it" in listed(tmp_path, name).problems[0]


def test_scaled_copies_in_gtos_mobile_share_a_group(tmp_path):
    touch(tmp_path, "train/a/256_7.jpg", "train/a/384_7.jpg", "train/a/384_8.jpg", "test/a/7.jpg")
    assert [row[2] for row in rows(listed(tmp_path, "gtos-mobile"))] == ["", "a/7.jpg", "a/7.jpg", "a/8.jpg"]


def test_sources_without_photos_name_the_remedy(tmp_path):
    touch(tmp_path, "flat/1.png", "none/notes.txt")
    for source, words in [
        (None, "needs a source"),
        (tmp_path / "missing", "does not exist"),
        (tmp_path / "flat", "one subfolder per class"),
        (tmp_path / "none", "one subfolder per class"),
        (tmp_path / "none/notes.txt", "not a whole zip or tar"),
    ]:
        with pytest.raises(MatrecError, match=words):
            listed(source)
    with pytest.raises(MatrecError, match=r"'imagenet' is unknown.*fmd"):
        listed(tmp_path, "imagenet")


TABLE = "path,label,group,split\nx/1.png,01,p,train\nx/2.png,NA,,test\n"
TABLE_ROWS = [("x/1.png", "01", "p", "train"), ("x/2.png", "NA", "", "test")]


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        TABLE.replace(",", ";"),
        TABLE.replace(",", "\t"),
        TABLE.replace(",", ", "),
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        TABLE.replace("path,label", "PATH,Label").replace("train", "Train"),
        TABLE.replace("path,label,group", "File name,class,specimen"),
        TABLE.replace("\n", "\n\n,,,\n"),
        "My photos; spring, 2024\n\n" + TABLE,
        TABLE.replace("x/", ".\\x\\"),
        TABLE + "x/1.png,01,p,train\n",
    ],
)
def test_tables_read_the_same_however_they_were_saved(tmp_path, text):
    (tmp_path / "labels.csv").write_bytes(text.encode())
    assert rows(listed(tmp_path / "labels.csv")) == rows(listed(tmp_path)) == TABLE_ROWS


def test_absolute_paths_under_the_table_become_relative(tmp_path):
    (tmp_path / "labels.csv").write_text(TABLE.replace("x/", f"{tmp_path}/x/"))
    assert rows(listed(tmp_path)) == TABLE_ROWS


def test_bad_rows_are_listed_by_number(tmp_path):
    bad = "x/3.png,,,train\nx/4.png,a,,dev\nx/1.png,other,p,train\nx/5,6.png,a,,train\n"
    (tmp_path / "labels.csv").write_text(TABLE + bad)
    causes = [
        "row 4: it has no label",
        "row 5: its split is 'dev'",
        "row 6: an earlier",
        "row 7: it has more",
    ]
    assert all(cause in problem for cause, problem in zip(causes, listed(tmp_path).problems, strict=True))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"x/1.png,a\n", "no header row"),
        ("path,label\n1.png,liège\n".encode("cp1252"), "CSV UTF-8"),
        (b'path,label\n1.png,"oak\n2.png,cork\n', "quotation marks"),
        (b"file,image,label\n1,2,3\n", "several columns"),
    ],
)
def test_unreadable_tables_name_the_remedy(tmp_path, content, words):
    (tmp_path / "labels.csv").write_bytes(content)
    with pytest.raises(MatrecError, match=words):
        listed(tmp_path / "labels.csv")


def test_predictions_are_not_taken_for_labels_and_two_tables_are_ambiguous(tmp_path):
    touch(tmp_path, "a/1.png", "b/1.png")
    (tmp_path / "predictions.csv").write_text("path,label,probability\na/1.png,b,0.9\n")
    assert [row[1] for row in rows(listed(tmp_path))] == ["a", "b"]
    for name in ("old.csv", "new.csv"):
        (tmp_path / name).write_text(TABLE)
    with pytest.raises(MatrecError, match="Several tables"):
        listed(tmp_path)


def test_find_photos_takes_files_and_folders(tmp_path):
    touch(tmp_path, "a/deep/2.TIF", "a/1.jpg", "a/notes.txt", "z.png", *JUNK)
    found = find_photos([tmp_path / "z.png", tmp_path, tmp_path / "a/Thumbs.db"])
    assert found.paths == [tmp_path / path for path in ("z.png", "a/1.jpg", "a/deep/2.TIF")]


@pytest.mark.parametrize(("path", "words"), [("text", "no JPEG"), ("x", "not exist")])
def test_find_photos_refuses_by_name(tmp_path, path, words):
    touch(tmp_path, "phone/1.heic", "phone/2.jpg", "text/notes.txt")
    with pytest.raises(MatrecError, match=words):
        find_photos([tmp_path / path])
