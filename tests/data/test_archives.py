import io
import shutil
import tarfile
import zipfile

import pytest

from matrec.core.errors import MatrecError
from matrec.data import archives
from matrec.data.archives import unpacked
from tests.data.pictures import packed, write


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    """Unpack deep inside the test's folder, where anything that escapes is seen."""
    folder = tmp_path / "deep" / "temporary"
    folder.mkdir(parents=True)
    monkeypatch.setenv("MATREC_CACHE", str(folder))
    yield
    assert list((tmp_path / "deep").rglob("*")) == [folder]


def archive_of(path, members):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
    else:
        with tarfile.open(path, "w:gz") as archive:
            for name, content in members.items():
                member = tarfile.TarInfo(name)
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    return path


def refused(archive, words):
    with pytest.raises(MatrecError, match=words), unpacked(archive):
        pass


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "xztar"])
@pytest.mark.parametrize("table", [False, True])
def test_an_archive_packs_like_its_folder(tmp_path, kind, table):
    folder = write(tmp_path / "photos", "set/liège/1.png", "set/b/1.png")
    if table:
        (folder / "set/labels.csv").write_text("path,label\nliège/1.png,x\nb/1.png,y\n", encoding="utf-8")
    archive = tmp_path / shutil.make_archive(str(tmp_path / "photos"), kind, folder)
    store = packed(archive, tmp_path / "from-archive")
    assert store.labels.tolist() == (["x", "y"] if table else ["b", "liège"])
    assert store.digest == packed(folder, tmp_path / "from-folder").digest


def test_backslashes_separate_folders(tmp_path):
    with unpacked(archive_of(tmp_path / "a.zip", {"a\\": b"", "a\\1.png": b"x"})) as folder:
        assert (folder / "a" / "1.png").read_bytes() == b"x"


@pytest.mark.parametrize("suffix", [".zip", ".tgz"])
@pytest.mark.parametrize(
    "name", ["../out.png", "a/../../out.png", "..\\out.png", "{}/deep/out.png", "C:/out.png"]
)
def test_nothing_is_written_outside(tmp_path, suffix, name):
    refused(archive_of(tmp_path / f"a{suffix}", {name.format(tmp_path): b"x"}), "lies outside")


def test_links_are_refused(tmp_path):
    link = tarfile.TarInfo("a")
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "deep")
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.addfile(link)
    refused(tmp_path / "a.tar", "holds a link")


@pytest.mark.parametrize("suffix", [".zip", ".tgz"])
@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_MEMBERS", 1), ("MAX_BYTES", 10**5), ("ANY_RATIO_BYTES", 10**5)]
)
def test_limits(tmp_path, monkeypatch, suffix, limit, value):
    monkeypatch.setattr(archives, limit, value)
    refused(archive_of(tmp_path / f"a{suffix}", {"1.png": b"", "2.png": bytes(10**6)}), "over its limit")


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar"])
def test_a_cut_archive_is_refused(tmp_path, kind):
    folder = write(tmp_path / "photos", "a/1.png", "b/1.png")
    archive = tmp_path / shutil.make_archive(str(folder), kind, folder)
    archive.write_bytes(archive.read_bytes()[:7000])
    refused(archive, "Cannot unpack|not a whole")
