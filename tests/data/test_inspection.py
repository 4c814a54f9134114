from matrec.data.inspection import inspect_source
from matrec.data.settings import CropSettings, VirtualSettings
from matrec.splits.settings import SplitSettings
from tests.data.pictures import picture, save, write


def inspect(source, name="folder"):
    virtual = VirtualSettings(images=1, size=32)
    return inspect_source(name, source, crop=CropSettings(), splits=SplitSettings(), virtual=virtual, seed=0)


def test_a_sound_source(tmp_path):
    write(tmp_path, *(f"{label}/{number}.png" for label in ("cork", "oak") for number in range(5)))
    text, has_problems = inspect(tmp_path)
    assert not has_problems
    for fact in ("Photos: 10", "Classes: 2", "56 x 40", "duplicates: none", "5-fold", "8 train, 2 test"):
        assert fact in text


def test_every_problem_is_reported(tmp_path):
    write(tmp_path, "cork/1.png", "cork/2.png", "Cork/1.png")
    save(tmp_path / "cork/copy.jpg", picture(0), quality=95)
    (tmp_path / "empty").mkdir()
    for name in ("bad.jpg", "phone.heic", "raw.dng"):
        (tmp_path / "cork" / name).touch()
    text, has_problems = inspect(tmp_path)
    assert has_problems
    for fact in (
        "= cork/copy.jpg",
        "'cork' and 'Cork' are one class",
        "not used: 1\n  cork/raw.dng",
        "Problems: 4",
    ):
        assert fact in text
    for problem in ("empty/", "bad.jpg", "phone.heic", "two classes"):
        assert problem in text.partition("Source")[0]


def test_a_source_without_one_readable_photo(tmp_path):
    (write(tmp_path, "a/1.png") / "a/1.png").write_bytes(b"")
    assert "a/1.png: it is empty" in inspect(tmp_path).text


def test_the_virtual_set_is_called_synthetic():
    text, has_problems = inspect(None, "virtual")
    assert "synthetic" in text
    assert not has_problems
