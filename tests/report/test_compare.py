"""`matrec compare`, on folders and on a real git repository."""

import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
import typer
from PIL import Image
from scipy import stats
from typer.testing import CliRunner

from matrec.cli import compare as cli
from matrec.commands.compare import compare
from matrec.core.errors import MatrecError
from matrec.report import tables
from matrec.report.compare import markup, sweep
from matrec.report.compare.differences import Difference, sure_among
from matrec.report.compare.runs import open_run
from matrec.report.evidence import Evidence
from matrec.report.ranking import Ranking
from matrec.report.statistics import Tally


def git(*arguments):
    words = ["git", "-c", "user.name=Test", "-c", "user.email=test@localhost", *map(str, arguments)]
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout.strip()


def save(evidence, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in evidence.files().items():
        (folder / name).write_bytes(content)


def lines(text):
    """The cells of every table, by the first two."""
    cells = [
        [cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines() if line[:1] == "|"
    ]
    return {tuple(line[:2]): line[2:] for line in reversed(cells)}


def flowing(text):
    return " ".join(text.split())


@pytest.fixture
def record(make_comparison, tmp_path, monkeypatch):
    """Saves a run of one split under a name, in the working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))

    def record(name, skills=(0.9, 0.6), patch=12, each=100, **changes):
        comparison = replace(make_comparison(skills, each=each, splits=1), **changes)
        comparison.settings["patch"] = patch
        save(Ranking(comparison).evidence, tmp_path / name)
        return comparison

    return record


def test_two_folders_are_paired_photo_by_photo(record):
    runs = record("a"), record("b", (0.7, 0.6), patch=24, provenance={"numpy": "3"})
    record("a", provenance={"numpy": "2"})
    answers = [run.rows[0].predictions.query("classifier == 'linear'") for run in runs]
    before, after = (one["predicted"].to_numpy() == runs[0].labels[one["image"]] for one in answers)
    text = compare(["a", "b"])
    found = lines(text[text.index("### Accuracy") :])
    gap = 100 * (after.mean() - before.mean())
    assert found["m0", "linear"][:3] == [
        f"{100 * before.mean():.1f}",
        f"{100 * after.mean():.1f}",
        f"{gap:+.1f}",
    ]
    expected = 100 * np.array(stats.ttest_rel(1.0 * after, 1.0 * before).confidence_interval())
    assert list(map(float, found["m0", "linear"][3].split(" to "))) == pytest.approx(expected, abs=0.7)
    assert (found["m0", "linear"][-1], found["m1", "linear"][-1]) == ("worse", "level")
    assert (found["patch", "12"], found["numpy", "2"]) == (["24"], ["3"])
    assert "the same 150 photos" in text


def test_one_narrow_win_among_many_is_not_called_real():
    def lines_at(*p_values):
        return [Difference(None, None, (50, 55), (1, 9), p_value) for p_value in p_values]

    assert sure_among(lines_at(0.03, 1, 1)) == 0.05  # the others did not change
    assert sure_among(lines_at(0.001, 0.03, 0.4, 0.7)) == 0.03


def test_two_rows_of_one_run_get_the_reports_own_verdict(record):
    ranking = Ranking(record("a", (0.9, 0.82)))
    found = lines(compare(["a:m1", "a:m0"]))
    assert found["m1 to m0", "linear"][4] == f"{ranking.rival.p_value:.3f}"
    assert found["size", "1"] == ["0"]
    assert ("m0", "knn to linear") in lines(compare(["a:m0+knn", "a:m0 + linear"]))
    with pytest.raises(MatrecError, match=r"(?s)no results for m7.*m1\+knn"):
        compare(["a:m0", "a:m7"])


@pytest.mark.parametrize("change", [{"each": 90}, {"photo_ids": np.arange(300)}])
def test_other_test_photos_are_not_paired(record, change):
    record("a"), record("b", **change)
    text = compare(["a", "b"])
    assert "The test photos differ" in text
    assert lines(text)["m0", "linear"][-2:] == ["", "could be luck (unpaired)"]


def test_specimens_that_either_run_knows_count_once(record):
    record("a"), record("b", (0.7,), groups=np.arange(300) // 50, subset=True)
    text = compare(["a", "b"])
    assert "150 photos of 6 specimens" in text and "tiles (subset) in b" in text
    assert "In a and not in b: m1." in text


def test_revisions_and_experiments_compare_in_a_fresh_clone(record, tmp_path, monkeypatch):
    def commit(patch, skill):
        record("origin/project/metrics", (skill, 0.6), patch)
        (tmp_path / "origin/project/params.yaml").write_text(f"patch: {patch}\n")
        (tmp_path / "origin/project/dvc.yaml").touch()
        git("-C", "origin", "add", "-A"), git("-C", "origin", "commit", "-m", patch)
        return git("-C", "origin", "rev-parse", "HEAD")

    git("init", "-b", "main", "origin")
    base = commit(12, 0.9)
    git("-C", "origin", "checkout", "-b", "idea/small"), commit(6, 0.5)
    git("-C", "origin", "checkout", "--detach")
    git("-C", "origin", "update-ref", f"refs/exps/{base[:2]}/{base[2:]}/wide-pike", commit(24, 0.7))
    git("-C", "origin", "checkout", "main"), git("clone", "origin", "clone")
    monkeypatch.chdir(tmp_path / "clone/project/metrics")
    with pytest.raises(MatrecError, match="dvc exp pull"):
        compare(["main", "wide-pike"])
    git("fetch", "origin", "refs/exps/*:refs/exps/*")
    assert lines(compare(["HEAD", "idea/small", "wide-pike"]))["patch", "12"] == ["6", "24"]
    assert lines(compare(["m0", "m1"]))["m0 to m1", "linear"][-1] == "worse"
    assert "older than" not in compare(["main", "workspace"])
    (tmp_path / "clone/project/params.yaml").write_text("patch: 8\n")
    assert "workspace are older than its params.yaml, which changes patch" in compare(["main", "workspace"])


def test_a_run_of_the_first_release_gives_plain_differences(record, tmp_path):
    old = tables.results(Ranking(record("new"))).iloc[:, :14]
    (tmp_path / "old").mkdir()
    old.assign(accuracy=old["accuracy"] - 2).to_csv(tmp_path / "old/results.csv", index=False)
    (tmp_path / "old/settings.json").write_text('{"run": {"patch": 6}}')
    text = compare(["old", "new"], swept="patch")
    assert lines(text)["m0", "knn"][2:] == ["+2.0", "", "", "not tested"]
    assert "without the evidence" in flowing(text) and lines(text)["patch", "6"] == ["12"]


def test_damaged_or_mixed_evidence_is_refused(record, tmp_path):
    record("a"), record("b", (0.5, 0.5)), record("c")
    shutil.copy(tmp_path / "a/evidence.npz", tmp_path / "b")
    with pytest.raises(MatrecError, match="of different runs"):
        compare(["a", "b"])
    for name, damage in [("evidence.npz", b"PK\3\4"), ("evidence.npz", b""), ("run.json", b"<<<<<<< HEAD")]:
        (tmp_path / "c" / name).write_bytes(damage)
        with pytest.raises(MatrecError, match="Cannot read the results of c"):
            compare(["a", "c"])


def test_runs_of_masks_compare_by_their_own_measure(record, tmp_path):
    unions = np.random.default_rng(0).integers(500, 900, (12, 2))
    for name, shares in {"a": [0.9, 0.5], "b": [0.9, 0.7]}.items():
        tallies = {"mean IoU": {("frozen", "pixels"): Tally(unions * shares, unions)}}
        save(Evidence("folder", "", "photos", "splits", np.arange(12), tallies), tmp_path / name)
    found = lines(compare(["a", "b"]))["frozen", "pixels"]
    assert (found[:3], found[-1]) == (["70.0", "80.0", "+10.0"], "better")
    record("c")
    with pytest.raises(MatrecError, match="measure different things"):
        compare(["a", "c"])


def test_a_sweep_is_drawn_against_its_setting(record, tmp_path):
    record("a", patch=12), record("b", (0.5, 0.6), patch=6), record("c", (0.8,), patch=24)
    runs = list(map(open_run, "abc"))
    assert sweep.swept_values(runs, "patch") == [12, 6, 24]
    assert sweep.swept_values([open_run("a:m0"), open_run("a:m1")], "size") == [0, 1]
    drawn = {name: list(keys) for name, keys in sweep.lines(runs, "accuracy").items()}
    assert drawn == {"m0 + linear": [0, 1, 2], "m1 + linear": [0, 1]}
    (app := typer.Typer()).command()(cli.compare)
    for _ in range(2):  # the second replaces the first
        result = CliRunner().invoke(app, ["a", "b", "c", "--x", "patch", "--format", "latex"])
        assert result.exit_code == 0 and r"\begin{tabular}" in result.stdout
    assert Image.open(tmp_path / "accuracy-by-patch.png").width > 500
    Image.new("RGB", (4, 4)).save(tmp_path / "mine.png")
    with pytest.raises(MatrecError, match="no chart of matrec's"):
        compare(["a", "b"], swept="patch", chart=tmp_path / "mine.png")
    with pytest.raises(MatrecError, match=r"These do:\s+patch"):
        compare(["a", "b"], swept="seed")


def test_names_stay_text_in_both_formats():
    table = markup.Table("50% <b>", ["a|b", "x"], [["[1] \\input{f} snake_case _x_", "-1.5"]], range(1, 2))
    assert markup.markdown([table]).splitlines()[::2] == [
        r"### 50% \<b>",
        r"| a\|b                            |    x |",
        r"| [1] \\input{f} snake_case \_x\_ | -1.5 |",
    ]
    typeset = markup.latex([table])
    assert r"{[}1] \textbackslash{}input\{f\} snake\_case \_x\_ & $-$1.5 \\" in typeset
    assert r"\caption{50\% \textless{}b\textgreater{}}" in typeset
