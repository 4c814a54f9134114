"""What a researcher does with the real dvc: rerun, vary, compare and share."""

import json
import os
import re
from pathlib import Path

import numpy as np

from matrec.plan.code import trace
from matrec.plan.job import Job
from stages.common import job_file

S3C_AND_AFTER = {"sample@s3c", "learn@s3c", "encode@s3c", "classify-s3c@s3c", "report"}
MACHINERY = {
    *trace("stages.common")[0],
    *trace("matrec.core.parallel")[0],
}  # runs a job, and shapes no result
MINE = """
import numpy as np
from matrec.core.estimator import Extractor
from matrec.core.settings import Count, settings

@settings
class Mine(Extractor):
    learns = False
    bins: Count = 32

    def _encode(self, images):
        return np.array([np.histogram(image, self.bins, (0, 256))[0] / image.size for image in images])
"""


def test_the_run_reports_each_row_and_a_second_one_does_nothing(project):
    assert {row: list(scores) for row, scores in project.summary()["virtual"].items()} == {
        "lbp-u2": ["linear"],
        "s3c": ["linear"],
    }
    assert "synthetic" in (project.path / "artifacts/report/results.txt").read_text().lower()
    project.edit("params.yaml", "workers: 0", "workers: 1")
    assert project.stages_run("repro") == set()


def test_another_patch_reruns_only_s3c_and_compares_across_branches(project):
    before = project.summary()
    project.run("git", "switch", "-qc", "wide")
    assert project.stages_run("exp", "run", "-S", "patch=24") == S3C_AND_AFTER
    after = project.summary()["virtual"]
    assert after["s3c"] != before["virtual"]["s3c"]
    assert after["lbp-u2"] == before["virtual"]["lbp-u2"]
    project.commit()

    diff = json.loads(project.run("dvc", "metrics", "diff", "main", "wide", "--json"))
    assert diff["metrics/summary.json"]["virtual.s3c.linear"]["new"] == after["s3c"]["linear"]
    project.run("dvc", "plots", "diff", "main", "wide")
    assert "Dictionary learning" in (project.path / "dvc_plots/index.html").read_text()

    assert project.stages_run("exp", "run", "-S", "patch=12") == {"report"}  # the rest is cached
    assert project.summary() == before


def test_a_forced_run_changes_no_file_and_loads_just_the_code_that_its_plan_counts(project):
    output = project.run(
        "dvc", "repro", "--force", PYTHONVERBOSE="1", MATREC_CACHE=str(project.path.parent / "new")
    )
    assert project.run("git", "status", "--porcelain") == ""
    for stage, row, log in re.findall(
        r"^> python -m stages\.(\w+) ?(\S*)\n(.*?)(?=^> python|\Z)", output, re.M | re.S
    )[1:]:
        job = Job.load(project.path / job_file(stage, row))
        entries = [
            f"matrec.steps.{job.step}",
            *([job.recipe.estimator.partition(":")[0]] if job.recipe else []),
        ]
        counted = set().union(*(trace(entry)[0] for entry in entries))
        loaded = set(re.findall(r"^import '(matrec\.[\w.]+)'", log, re.M))
        assert entries[0] in loaded
        assert loaded - counted <= MACHINERY, stage


def test_an_edit_of_any_module_reaches_just_the_stages_that_import_it(project):
    features = {"histograms/lbp-u2", "sample/s3c", "learn/s3c", "encode/s3c"}
    classify = {"classify/lbp-u2", "classify/s3c"}
    s3c = features - {"histograms/lbp-u2"}
    most = {
        "descriptors": {"histograms/lbp-u2"},
        "patches": features,
        "s3c": s3c,
        "classify": classify,
        "report": set(),
    }
    most |= {name: set() for name in ("cli", "commands", "maps", "model", "params", "methods")}
    script = str(Path(__file__).with_name("edit_each_module.py"))
    reached = json.loads(project.run("python", script, PYTHONPATH=f"src{os.pathsep}.").splitlines()[-1])
    assert len(reached) > 100
    for module, stages in reached.items():
        package = module.split(".")[1]
        assert set(stages) - {"report"} <= most.get(package, set(stages)), module
    assert (
        not reached["matrec.deep.encoding"] + reached["matrec.descriptors.lqp"] + reached["matrec.params.run"]
    )
    assert set(reached["matrec.descriptors.lbp"]) == {"histograms/lbp-u2", "report"}
    assert set(reached["matrec.classify.svm"]) - {"report"} == classify
    assert reached["matrec.report.page"] == ["report"]
    assert "learn/s3c" in reached["matrec.s3c.learning"]
    assert set(reached["matrec.s3c.coding"]) == {"encode/s3c", "report"}
    assert "crop" in reached["matrec.data.crop"]


def test_a_user_s_method_and_a_fusion_run_and_never_go_stale(project):
    (project.path / "mylab").mkdir()
    (project.path / "mylab/descriptors.py").write_text(MINE)
    rows = (
        "++variants.descriptors.mine={method: 'mylab.descriptors:Mine', bins: 8}",
        "methods.descriptors=[lbp-u2,mine]",
    )
    rows += "++variants.combined.both={method: concat, parts: [s3c, mine]}", "methods.combined=[both]"
    own = {"histograms@mine", "combine@both", "classify-descriptors@mine", "classify-combined@both", "report"}
    assert project.stages_run("exp", "run", *(word for row in rows for word in ("-S", row))) == own
    s3c, mine, both = (
        np.load(next(project.path.glob(f"artifacts/*/features/{row}/split-0.npy")))
        for row in ("s3c", "mine", "both")
    )
    np.testing.assert_array_equal(both, np.hstack([s3c, mine]))
    assert mine.shape[1] == 8
    project.edit("mylab/descriptors.py", "256", "128")
    assert project.stages_run("repro") == own

    project.run("git", "checkout", "-q", ".")
    assert project.stages_run("repro") == {"report"}  # for the page of the committed run
    assert project.run("git", "status", "--porcelain", "--untracked-files=no") == ""


def test_a_temporary_experiment_runs_its_own_code(project):
    project.edit("src/matrec/steps/report.py", "Report: ", "Edited report: ")
    assert "Edited report: " in project.run("dvc", "exp", "run", "--temp")


def test_a_queued_sweep_gives_a_result_for_each_patch(project):
    project.run("dvc", "exp", "run", "--queue", "-S", "patch=6,12")
    project.run("dvc", "exp", "run", "--run-all")
    [main] = [
        entry for entry in json.loads(project.run("dvc", "exp", "show", "--json")) if entry["experiments"]
    ]
    runs = [experiment["revs"][0]["data"] for experiment in main["experiments"]]
    scores = {
        run["params"]["params.yaml"]["data"]["patch"]: run["metrics"]["metrics/summary.json"]["data"]
        for run in runs
    }
    assert scores[12] == project.summary() != scores[6]


def test_a_second_clone_pulls_and_computes_nothing(project, tmp_path):
    project.run("dvc", "remote", "add", "-d", "team", str(tmp_path / "remote"))
    project.commit()
    project.run("dvc", "push", "--run-cache")
    project.run("git", "clone", "-q", ".", str(tmp_path / "clone"))
    clone = type(project)(tmp_path / "clone")
    clone.run("dvc", "pull", "--run-cache")
    assert clone.stages_run("repro") == set()
    assert (clone.path / "artifacts/s3c/features/s3c/split-0.npy").exists()


def test_a_preset_runs_with_its_variants_and_drops_other_rows(project):
    (project.path / "presets/mine.yaml").write_text(
        "virtual: {images: 3, size: 64}\n"
        "methods: {descriptors: [wide], s3c: [], deep: []}\n"
        "variants: {descriptors: {wide: {method: lbp-riu2, radius: 2}}}\n"
    )
    project.edit("params.yaml", "descriptors: {}", "descriptors: {wide: {method: lbp, points: left-over}}")
    project.run("python", "-m", "stages.preset", "presets/mine.yaml")
    assert list(project.summary()["virtual"]) == ["wide"]
