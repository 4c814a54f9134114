"""What an edit of the user's own code, or another version of a library, reaches."""

import os
import shutil
import subprocess
import sys

import pytest

from matrec.plan import memo
from matrec.plan.code import code_of, trace
from tests.support import ROOT

PRINT = "from matrec.plan.code import code_of; print(*map(code_of, {modules!r}), sep='\\n')"


def codes(folder, *modules):
    command = [sys.executable, "-c", PRINT.format(modules=modules)]
    return subprocess.check_output(
        command, cwd=folder, env=os.environ | {"PYTHONPATH": f"{folder}:{ROOT / 'src'}"}, text=True
    ).splitlines()


def test_a_user_s_module_counts_with_all_that_it_imports(tmp_path):
    (package := tmp_path / "mylab").mkdir()
    files = {"__init__": "", "apart": "", "late": "import scipy", "mine": "def f():\n    from . import late"}
    for name, text in files.items():
        (package / f"{name}.py").write_text(text)
    [before] = codes(tmp_path, "mylab.mine")
    assert f"'scipy': '{__import__('scipy').__version__}'" in before
    (package / "apart.py").write_text("x = 1")
    assert codes(tmp_path, "mylab.mine") == [before]
    (package / "late.py").write_text("import scipy; x = 1")
    assert codes(tmp_path, "mylab.mine") != [before]


def test_a_name_from_the_top_of_matrec_brings_its_module(tmp_path, monkeypatch):
    (tmp_path / "wrapper.py").write_text("from matrec import LBP")
    monkeypatch.syspath_prepend(tmp_path)
    assert "matrec.descriptors.patterns" in trace("wrapper")[0]


def test_a_new_method_changes_no_other_method_s_code_and_a_template_changes_the_report_s(tmp_path):
    package = shutil.copytree(
        ROOT / "src/matrec", tmp_path / "matrec", ignore=shutil.ignore_patterns("__*__")
    )
    modules = "matrec.descriptors.lbp", "matrec.descriptors.lqp", "matrec.steps.report"
    before = codes(tmp_path, *modules)
    settings = package / "descriptors/settings.py"
    new = '@section("new")\nclass New:\n    bins: int = 3\n\ndeclare("new", "descriptors", "a:B", "new")\n'
    settings.write_text(settings.read_text().replace("Positive = 1.0", "Positive = 2.0") + new)
    assert codes(tmp_path, *modules) == before
    settings.write_text(settings.read_text().replace("side in (1, -1)", "side in (-1, 1)"))
    (package / "report/templates/page.css").write_text("")
    assert all(map(str.__ne__, codes(tmp_path, *modules)[1:], before[1:]))


def test_only_libraries_that_shape_a_result_count():
    libraries = code_of("matrec.descriptors.lbp").libraries
    assert {"numba", "numpy", "cv2"} <= libraries.keys()
    assert not {"tqdm", "timm", "matplotlib"} & libraries.keys()


@pytest.mark.parametrize("settled", [0, memo.SETTLED_NS])
def test_a_file_rewritten_with_its_old_size_and_date_is_hashed_again(tmp_path, monkeypatch, settled):
    monkeypatch.setattr(memo, "SETTLED_NS", settled)
    (file := tmp_path / "weights").write_bytes(b"one")
    before, status = memo.content_hash(file), file.stat()
    while file.stat().st_ctime_ns == status.st_ctime_ns:
        file.write_bytes(b"two")
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert memo.content_hash(file) != before
