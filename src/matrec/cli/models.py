"""The commands that make a model file, or use one."""

from itertools import chain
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
    method: Annotated[
        str | None, typer.Option(help=f"{METHOD_HELP} Default: a preset's only method, or else frozen.")
    ] = None,
    classifier: Annotated[
        str, typer.Option(help="linear, chi2, rbf or knn. auto is linear, or a network's own.")
    ] = "auto",
    precision: Annotated[
        float | None,
        typer.Option(help="Store the threshold at which this share of labels is right, such as 0.99."),
    ] = None,
    masks: Masks = None,
    dataset: Dataset = None,
    preset: Preset = None,
    assignments: Assignments = None,
    file: ParamsFile = None,
) -> None:
    """Train one method on the photos, and save it as one file."""
    if precision is not None and not 0 < precision < 1:
        raise typer.BadParameter("give a share between 0 and 1, such as 0.99.", param_hint="--precision")
    params = read_params(file, assignments, source, dataset, preset=preset, masks=masks)
    selected = list(chain(*vars(params.selection).values())) if "methods" in params.given else []
    params = params.selecting(selected if len(selected) == 1 and not method else [method or "frozen"])
    from matrec.commands.train import train

    train(params, params.rows()[0], classifier, out, precision)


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
        bool, typer.Option("--map", help="Also map each photo: a label image, an overlay and its areas.")
    ] = False,
    map_dir: Annotated[Path, typer.Option(help="The folder for the maps.")] = Path("maps"),
    trust: Trust = None,
    assignments: Assignments = None,
    file: ParamsFile = None,
) -> None:
    """Label new photos. Columns: path, label, probability."""
    from matrec.commands.predict import predict
    from matrec.core.runtime import use_runtime
    from matrec.core.settings import values_of
    from matrec.model.model import load_model

    device, runtime, files = "auto", {}, None
    if file or assignments:  # the settings of every method take a while to import
        params = read_params(file, assignments, needs_images=False)
        device, runtime, files = params.general.device, values_of(params["runtime"]), params["files"]
    with use_runtime(**runtime):
        loaded = load_model(model, device, trust or ())
        predict(loaded, paths, out, threshold, details, map_dir if maps else None, files)


def score(
    model: ModelFile,
    source: Source = None,
    threshold: Threshold = None,
    masks: Masks = None,
    dataset: Dataset = None,
    trust: Trust = None,
    assignments: Assignments = None,
    file: ParamsFile = None,
    preset: Preset = None,
) -> None:
    """Measure a saved model on new labelled photos, which may include classes that it lacks."""
    params = read_params(file, assignments, source, dataset, preset=preset, masks=masks)
    from matrec.commands.score import score
    from matrec.model.model import load_model

    print(score(params, load_model(model, params.general.device, trust or ()), threshold))


def export(
    model: ModelFile,
    out: Annotated[Path, typer.Option(help="The ONNX file to write.")],
    trust: Trust = None,
) -> None:
    """Write a model as one ONNX file, which labels photos without matrec."""
    from matrec.commands.export import export
    from matrec.model.model import load_model

    print(export(load_model(model, "cpu", trust or ()), out))
