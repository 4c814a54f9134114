import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.metrics import balanced_accuracy_score, confusion_matrix, precision_score, recall_score

from matrec.report.evidence import Evidence
from matrec.report.ranking import Ranking
from matrec.report.spreadsheet import csv_bytes
from matrec.report.write import write_report

PLOTS = {"confusion.csv", "dictionary_curve.csv", "training_curve.csv", "learning_curve.csv", "filters.png"}
EVIDENCE = {"run.json", "evidence.npz"}
METRICS = {"summary.json", "results.csv", "per_class.csv"} | {f"plots/{name}" for name in PLOTS} | EVIDENCE
TABLES = {"predictions.csv", "timings.csv", "suspects.csv", "learning_by_class.csv"}
REPORT = {"report.html", "settings.json", "projection.png"} | TABLES | EVIDENCE


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


@pytest.fixture(scope="module")
def written(make_comparison, tmp_path_factory):
    folder = tmp_path_factory.mktemp("written")
    comparison = make_comparison(synthetic=True)
    return comparison, folder, write_report(comparison, folder / "metrics", folder / "report")


def test_figures_match_scikit_learn(written):
    comparison, folder, text = written
    answers = comparison.rows[1].predictions.query("classifier == 'linear'")
    answers = answers.assign(label=comparison.labels[answers["image"]])
    splits = [(part["label"], part["predicted"]) for _, part in answers.groupby("split")]
    accuracies = [100 * np.mean(true == predicted) for true, predicted in splits]

    def lines(name):
        return pd.read_csv(folder / name).query("method == 'm1' and classifier == 'linear'")

    summary = json.loads((folder / "metrics/summary.json").read_text())
    assert summary["tiles"]["m1"]["linear"] == round(np.mean(accuracies), 2)
    assert list(summary["tiles"]["m1"]) == ["knn", "linear"]
    assert f"{np.mean(accuracies):.1f}" in text
    result = lines("metrics/results.csv").iloc[0]
    pooled = answers["label"], answers["predicted"]
    balanced = 100 * balanced_accuracy_score(*pooled)
    expected = [np.std(accuracies, ddof=1), min(accuracies), max(accuracies), balanced, 2]
    assert list(result[["sd", "min", "max", "balanced_accuracy", "splits"]]) == pytest.approx(
        expected, abs=0.01
    )
    assert result["interval_low"] < result["accuracy"] < result["interval_high"]
    for column, score in {"recall": recall_score, "precision": precision_score}.items():
        found = lines("metrics/per_class.csv")[column]
        np.testing.assert_allclose(found, 100 * score(*pooled, average=None), atol=0.01)
    cells = lines("metrics/plots/confusion.csv").pivot(index="actual", columns="predicted", values="count")
    np.testing.assert_array_equal(cells.fillna(0), confusion_matrix(*pooled))
    saved = lines("report/predictions.csv")
    assert list(saved["path"]) == list(comparison.paths[answers["image"]])
    np.testing.assert_array_equal(saved[["label", "predicted"]], answers[["label", "predicted"]])
    assert list(lines("report/timings.csv")["ms_per_image"]) == [2]


def test_figures_carry_their_context(written):
    comparison, folder, text = written
    first = pd.read_csv(folder / "metrics/results.csv").iloc[0]
    assert list(first[["inference", "solver", "protocol"]]) == ["fast", "exact", comparison.protocol]
    assert "tiles (synthetic)" in text
    for table in (folder / "metrics").rglob("*.csv"):
        assert set(pd.read_csv(table)["dataset"]) == {"tiles (synthetic)"}
    assert list(pd.read_csv(folder / "metrics/plots/dictionary_curve.csv")["value"]) == [-9, -5]
    row = json.loads((folder / "report/settings.json").read_text())["rows"]["m1"]
    assert (row["settings"], row["choices"][1]["C"], row["choices"][2]["C"]) == ({"size": 1}, 1.5, None)
    np.testing.assert_array_equal(Image.open(folder / "report/filters/m0.png"), comparison.rows[0].filters)


def test_a_subset_is_marked_beside_every_figure(make_comparison, tmp_path):
    comparison = make_comparison(each=6)
    comparison.subset = True
    assert "tiles (subset)" in write_report(comparison, tmp_path, tmp_path)
    for table in tmp_path.rglob("*.csv"):
        if table.name not in ("predictions.csv", "suspects.csv"):
            assert set(pd.read_csv(table)["dataset"]) == {"tiles (subset)"}
    assert list(json.loads((tmp_path / "summary.json").read_text())) == ["tiles-subset"]
    assert "subset of tiles" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_same_results_give_the_same_bytes(written, make_comparison, tmp_path):
    write_report(make_comparison(synthetic=True), tmp_path / "metrics", tmp_path / "report")
    assert contents(tmp_path) == contents(written[1])


def test_metrics_name_no_photo(written):
    files = contents(written[1] / "metrics")
    assert not [name for name, content in files.items() if b".png" in content]
    with np.load(written[1] / "metrics/evidence.npz") as arrays:
        assert {array.dtype.kind for array in arrays.values()} <= set("iuf")


def test_the_evidence_of_a_large_run_is_small_and_reads_back(make_comparison):
    evidence = Ranking(make_comparison(each=4000)).evidence
    files = evidence.files()
    assert sum(map(len, files.values())) < 60_000
    read = Evidence.parse(files["run.json"], files["evidence.npz"])
    np.testing.assert_array_equal(read.units, evidence.units)
    for measure, tallies in evidence.tallies.items():
        for key, tally in tallies.items():
            np.testing.assert_allclose(read.tallies[measure][key].shares, tally.shares)
            assert read.tallies[measure][key].inflation == tally.inflation > 1


def test_metrics_do_not_depend_on_timings(written, make_comparison, tmp_path):
    slower = make_comparison(synthetic=True)
    slower.rows[0].fit_seconds, slower.rows[0].seconds_per_image = 99.0, {"linear": 1.0, "knn": 1.0}
    write_report(slower, tmp_path / "metrics", tmp_path / "report")
    assert contents(tmp_path / "metrics") == contents(written[1] / "metrics")
    assert set(contents(tmp_path / "metrics")) == METRICS
    assert set(contents(tmp_path / "report")) == REPORT | {"filters/m0.png"}


def test_a_bare_network_gives_the_same_files_and_clears_only_our_old_filters(make_comparison, tmp_path):
    comparison = make_comparison(classes=("a", "b"), each=5, splits=1)
    write_report(comparison, tmp_path, tmp_path)
    Image.new("RGB", (4, 4)).save(tmp_path / "filters/mine.png")
    row = comparison.rows.pop()
    row.predictions = row.predictions.query("classifier == 'knn'").assign(classifier="network")
    row.choices, row.projection, row.seconds_per_image = pd.DataFrame(), None, {}
    row.curve = pd.DataFrame({"split": [0], "epoch": 1, "loss": 0.5, "validation_loss": np.nan})
    comparison.rows = [row]
    write_report(comparison, tmp_path, tmp_path)
    assert set(contents(tmp_path)) == METRICS | REPORT | {"filters/mine.png"}
    assert list(json.loads((tmp_path / "summary.json").read_text())["tiles"]) == ["m1"]
    assert pd.read_csv(tmp_path / "plots/training_curve.csv")["value"][0] == 0.5
    assert pd.read_csv(tmp_path / "plots/dictionary_curve.csv")["value"].isna().tolist() == [True]


def test_a_full_disk_leaves_the_old_report_whole(make_comparison, tmp_path, monkeypatch):
    write_report(make_comparison(), tmp_path, tmp_path)
    before = contents(tmp_path)

    def fail_late(path, content):
        if path.name == "timings.csv":
            raise OSError("No space left on device")
        write_bytes(path, content)

    write_bytes = Path.write_bytes
    monkeypatch.setattr(Path, "write_bytes", fail_late)
    with pytest.raises(OSError, match="No space"):
        write_report(make_comparison(skills=(0.5,)), tmp_path, tmp_path)
    assert contents(tmp_path) == before


def test_only_names_that_would_be_formulas_are_changed(tmp_path):
    plain, risky = (
        ["wood", "01", "NA", 'a, "b"', "木材", "x=1", "a\nb"],
        ["=1+1", "+a", "-b", "@c", "\td", " =e"],
    )
    frame = pd.DataFrame({"=name": plain + risky, "value": -1.5})
    (tmp_path / "out.csv").write_bytes(csv_bytes(frame))
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        names, values = zip(*csv.reader(file), strict=True)
    assert list(names) == ["'=name", *plain, *(f"'{name}" for name in risky)]
    assert set(values[1:]) == {"-1.5"}
    assert list(frame["=name"]) == plain + risky
