"""The pipeline on photos with masks."""

import json

from matrec import load_model
from tests.maps.scenes import scene, write_scenes


def test_masks_run_through_cached_stages_and_the_command_line_agrees(project, tmp_path):
    photos, masks = write_scenes(tmp_path)
    changes = [
        "dataset=folder",
        f"source={photos}",
        f"masks={masks}",
        "export.methods=[lbp-u2]",
        "maps.steps=20",
    ]
    project.run("dvc", "exp", "run", *(word for change in changes for word in ("-S", change)))
    summary = project.summary()
    assert {name: list(scores) for name, scores in summary["folder"].items()} == {
        "lbp-u2": ["pixels"],
        "s3c": ["pixels"],
    }
    assert load_model(project.path / "artifacts/models/lbp-u2.matrec").segment(scene(9)[0]).shape == (
        128,
        128,
    )

    project.run(
        "python",
        "-m",
        "matrec",
        "evaluate",
        "--params",
        "params.yaml",
        "--out",
        str(tmp_path / "out"),
        PYTHONPATH="src",
    )
    assert json.loads((tmp_path / "out/summary.json").read_text()) == summary

    project.edit("params.yaml", "steps: 20", "steps: 5")
    rerun = {stage.partition("@")[0].partition("-")[0] for stage in project.stages_run("repro")}
    assert rerun == {"classify", "report", "export"}
