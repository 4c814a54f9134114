import re

from matrec.commands.inspect import inspect_photos
from matrec.params import Params
from tests.data.pictures import picture, save, write

TEN = [f"{label}/{number}.png" for label in ("cork", "oak") for number in range(5)]


def inspect(source, everything=False, dataset="folder", **settings):
    return inspect_photos(Params({"dataset": dataset, "source": str(source), **settings}), everything)


def test_a_sound_source(tmp_path):
    text, has_problems = inspect(write(tmp_path, *TEN))
    assert text.startswith("Problems: none")
    assert not has_problems
    for fact in ("Photos: 10", "Classes: 2", "56 x 40", "duplicates: none", "5-fold", "8 train, 2 test"):
        assert fact in text


def test_every_problem_is_reported_first(tmp_path):
    write(tmp_path, *TEN, "Cork/9.png")
    save(tmp_path / "cork/copy.jpg", picture(0), quality=95)
    save(tmp_path / "oak/twin.png", picture(1))
    (tmp_path / "empty").mkdir()
    for name in ("bad.jpg", "raw.dng"):
        (tmp_path / "cork" / name).touch()
    text, has_problems = inspect(tmp_path)
    assert has_problems
    for fact in ("cork/0.png = cork/copy.jpg", "'cork' and 'Cork' are one class", "raw.dng: a camera's raw"):
        assert fact in text
    for problem in ("Problems: 3", "empty/", "bad.jpg: it is empty", "cork/1.png = oak/twin.png"):
        assert problem in text.partition("Source")[0]


def test_a_source_without_one_readable_photo(tmp_path):
    (write(tmp_path, "a/1.png") / "a/1.png").write_text("hello")
    assert "a/1.png: it is not an image" in inspect(tmp_path).text


def test_the_remedy_for_a_stray_photo_works(tmp_path):
    write(tmp_path, *TEN, "overview.png")
    [pattern] = re.findall("'files.exclude=(.*)'", inspect(tmp_path).text)
    text, has_problems = inspect(tmp_path, files={"exclude": pattern})
    assert ("Photos: 10" in text, "overview.png: excluded" in text, has_problems) == (True, True, False)


def test_everything_can_be_listed(tmp_path):
    write(tmp_path, *TEN)
    names = [f"oak/note{number}.txt" for number in range(30)]
    for name in names:
        (tmp_path / name).touch()
    assert "and 10 more (--all lists them)" in inspect(tmp_path).text
    text = inspect(tmp_path, everything=True).text
    assert all(f"  {name}: " in text for name in names + TEN)


def test_the_virtual_set_is_called_synthetic():
    text, has_problems = inspect("placeholder", dataset="virtual", virtual={"images": 1, "size": 32})
    assert "synthetic" in text
    assert not has_problems
