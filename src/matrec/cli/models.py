"""The commands that make a model file, or use one."""

from pathlib import Path
from typing import Annotated

import typer

from matrec.cli.options import (
    METHOD_HELP,
    Assignments,
    Dataset,
    Masks,
    ModelFile,
    ParamsFile,
    Preset,
    Source,
    read_params,
)

Trust = Annotated[
    list[str] | None,
    typer.Option(metavar="MODULE:CLASS", help="A method of your own that the model uses. Its module is run."),
]
Threshold = Annotated[
    float | None,
    typer.Option(
        min=0,
        max=1,
        help="Say 'unknown' below this probability, or for an unfamiliar photo. Default: the model's.",
    ),
]


def train(
    out: Annotated[Path, typer.Option(help="The model file to write.")],
    source: Source = None,
    method: Annotated[str, typer.Option(help=METHOD_HELP)] = "frozen",
    classifier: Annotated[
        str, typer.Option(help="linear, chi2, rbf or knn. auto is linear, or a network's own.")
    ] = "auto",
    masks: Masks = None,
    dataset: Dataset = None,
    preset: Preset = None,
    assignments: Assignments = None,
    file: ParamsFile = None,
) -> None:
    """Train one method on the photos, and save it as one file."""
    params = read_params(file, assignments, source, dataset, preset=preset, masks=masks).selecting([method])
    from matrec.commands.train import train

    train(params, params.row(method), classifier, out)


def predict(
    model: ModelFile,
    paths: Annotated[
        list[Path], typer.Argument(exists=True, help="Photos, folders of them, or CSV files that list them.")
    ],
    out: Annotated[Path | None, typer.Option(help="The CSV file to write. Default: standard output.")] = None,
    threshold: Threshold = None,
    details: Annotated[
        bool,
        typer.Option(
            "--details", help="Add the two best labels, familiarity, why a photo is unknown, and all classes."
        ),
    ] = False,
    maps: Annotated[
        bool, typer.Option("--map", help="Also draw the materials across each photo, into --map-dir.")
    ] = False,
    map_dir: Annotated[Path, typer.Option(help="The folder for those pictures.")] = Path("maps"),
    trust: Trust = None,
    assignments: Assignments = None,
    file: ParamsFile = None,
) -> None:
    """Label new photos. Columns: path, label, probability."""
    from matrec.commands.predict import predict
    from matrec.core.runtime import use_runtime
    from matrec.core.settings import values_of
    from matrec.model.model import load_model

    device, runtime = "auto", {}
    if file or assignments:  # the settings of every method take a while to import
        params = read_params(file, assignments, needs_images=False)
        device, runtime = params.general.device, values_of(params["runtime"])
    with use_runtime(**runtime):
        loaded = load_model(model, device, trust or ())
        predict(loaded, paths, out, threshold, details, map_dir if maps else None)


def score(
    model: ModelFile,
    source: Source = None,
    dataset: Dataset = None,
    assignments: Assignments = None,
    file: ParamsFile = None,
) -> None:
    """Measure a saved model on new labelled photos."""
    params = read_params(file, assignments, source, dataset)
    from matrec.commands.score import score

    print(score(params, model))


def export(
    model: ModelFile,
    out: Annotated[Path, typer.Option(help="The ONNX file to write.")],
    trust: Trust = None,
) -> None:
    """Write a model as one ONNX file, which labels photos without matrec."""
    from matrec.commands.export import export
    from matrec.model.model import load_model

    print(export(load_model(model, "cpu", trust or ()), out))
