import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import matrec
from matrec.core.files import atomic, scratch_folder
from tests.data.pictures import packed, write

BUSY = """
import hashlib, pathlib, sys
from matrec.core.files import atomic, scratch_folder
from matrec.core.program import as_program
with as_program(), scratch_folder() as scratch, atomic(pathlib.Path(sys.argv[1])) as draft:
    (scratch / "photo").write_text("private"), draft.write_text("half")
    print(flush=True)
    hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)  # one call of many minutes
"""
posix = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


@pytest.fixture
def busy(tmp_path, monkeypatch):
    monkeypatch.setenv("MATREC_CACHE", str(tmp_path / "cache"))
    (tmp_path / "out").write_text("old")
    with subprocess.Popen(
        [sys.executable, "-c", BUSY, tmp_path / "out"],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # background jobs ignore it
    ) as process:
        process.stdout.readline()
        yield process
        process.kill()


def left(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


@posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_long_call_and_leaves_nothing(tmp_path, busy, number):
    busy.send_signal(number)
    assert busy.wait(timeout=60) == 128 + number
    assert (left(tmp_path), (tmp_path / "out").read_text()) == (["cache", "out"], "old")


@posix
@pytest.mark.parametrize("killed", [False, True])
def test_the_next_run_sweeps_after_a_kill_but_spares_a_living_one(tmp_path, busy, killed):
    (tmp_path / "cache/scratch-my_notes").mkdir()
    os.utime(tmp_path / "cache/scratch-my_notes", (0, 0))
    if killed:
        busy.kill()
        busy.wait()
    with scratch_folder(), atomic(tmp_path / "out") as draft:
        draft.write_text("new")
    assert (left(tmp_path) == ["cache", "cache/scratch-my_notes", "out"]) == killed
    assert len(list(tmp_path.rglob("photo"))) == len(list(tmp_path.glob(".partial-*"))) == (not killed)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_store_is_unmapped_when_its_folder_goes(tmp_path):
    with scratch_folder() as scratch:
        store = packed(write(tmp_path, "a/1.png"), scratch / "store")
        assert store.images[0].any() and str(scratch) in Path("/proc/self/maps").read_text()
    assert str(scratch) not in Path("/proc/self/maps").read_text()


@posix
def test_outputs_are_staged_in_a_folder_as_open_as_any_other(tmp_path):
    (tmp_path / "plain").mkdir()
    with atomic(tmp_path / "out") as draft:
        assert draft.parents[1].stat().st_mode == (tmp_path / "plain").stat().st_mode
        draft.touch()


def test_loops_compile_where_no_cache_can_be_written():
    from matrec.core.jit import compiled

    scope = {}
    exec("def twice(x): return 2 * x", scope)  # numba finds no place for the cache of code without a file
    assert compiled()(scope["twice"])(21) == 42
    sources = Path(matrec.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if "cache=True" in path.read_text(encoding="utf-8")] == ["jit.py"]
