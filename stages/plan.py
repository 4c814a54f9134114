"""Write each stage's job. One that comes out as before keeps its hash, so DVC skips its stage."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from matrec.core.errors import MatrecError
from matrec.core.program import as_program
from matrec.core.settings import values_of
from matrec.params import Params, load_params, optional_path
from matrec.plan.choose import plan_for
from matrec.plan.job import Job
from matrec.steps.cache import trim
from stages.common import ARTIFACTS, RUNTIME, job_file

FEATURE_STAGES = {"descriptors": "histograms", "deep": "train", "frozen": "backbone", "combined": "combine"}


def stage_jobs(params: Params) -> Iterator[tuple[Path, Job]]:
    """Each stage's file and job. A job takes as they are the outputs that dvc.yaml lists as its deps."""
    rows, exported = params.rows(), [params.row(name) for name in params["export"].methods]
    plan = plan_for(params, rows + exported, watch=True)
    if notes := plan.notes():
        print(notes, file=sys.stderr)
    yield job_file("download"), plan.download()
    yield job_file("crop"), plan.images().after(["download"])
    yield job_file("split"), plan.splits().after(["images"])
    for row in rows:
        features, family = plan.features(row), row.method.family
        if family == "s3c":
            samples = (learned := features.inputs["dictionaries"]).inputs["samples"]
            yield job_file("sample", row.name), samples.after(["images", "splits"])
            yield job_file("learn", row.name), learned.after([samples.output])
            yield job_file("encode", row.name), features.after(["images", learned.output])
        else:
            watched = ["images", "splits"] if family == "deep" else ["images"]
            yield job_file(FEATURE_STAGES[family], row.name), features.after(watched)
        yield job_file("classify", row.name), plan.result(row).after(["images", "splits", features.output])
    report = plan.report(rows)
    yield job_file("report"), report.after([job.output for job in report.inputs.values()])
    for row in exported:
        yield (
            job_file("export", row.name),
            plan.model(row, params["export"].classifier, params["export"].precision).after(["images"]),
        )


def check_sources(params: Params) -> None:
    paths = params.general.source, params.general.masks, params["transfer"].source
    for path in filter(None, map(optional_path, paths)):
        if not path.exists():
            raise MatrecError(f"The source {path} does not exist. Give an absolute path, without ~.")
        untracked = ["git", "--literal-pathspecs", "ls-files", "-o", "--exclude-standard", "--", str(path)]
        inside = path.resolve().is_relative_to(Path.cwd())
        if inside and subprocess.run(untracked, capture_output=True, check=False).stdout:
            raise MatrecError(
                f"{path} is inside this repository, where `dvc exp run` would commit your images to git. "
                "Move it out, or add it to .gitignore."
            )


def main() -> None:
    params = load_params(Path("params.yaml"))
    check_sources(params)
    for file, job in list(stage_jobs(params)):
        job.save(file)
    runtime = values_of(params["runtime"])
    runtime["checkpoints"] = runtime["checkpoints"] or str(ARTIFACTS / "checkpoints")
    RUNTIME.write_text(json.dumps(runtime), encoding="utf-8")
    for result in (ARTIFACTS / "results").glob("*"):  # `report` watches the folder; DVC's cache has a copy
        if not job_file("classify", result.name).exists():
            shutil.rmtree(result) if result.is_dir() else result.unlink()
    trim(runtime["cache_mb"] << 20)


if __name__ == "__main__":
    with as_program():
        main()
