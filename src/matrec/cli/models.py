"""The commands that make a model file, or use one."""

from pathlib import Path
from typing import Annotated

import typer

from matrec.cli.options import METHOD_HELP, Assignments, Dataset, ModelFile, ParamsFile, Source, read_params


def train(
    out: Annotated[Path, typer.Option(help="The model file to write.")],
    source: Source = None,
    method: Annotated[str, typer.Option(help=METHOD_HELP)] = "frozen",
    classifier: Annotated[
        str, typer.Option(help="linear, chi2, rbf or knn. auto is linear, or a network's own.")
    ] = "auto",
    dataset: Dataset = None,
    assignments: Assignments = None,
    file: ParamsFile = None,
) -> None:
    """Train one method on the photos, and save it as one file."""
    params = read_params(file, assignments, source, dataset).selecting([method])
    from matrec.commands.train import train

    train(params, params.row(method), classifier, out)


def predict(
    model: ModelFile,
    paths: Annotated[list[Path], typer.Argument(exists=True, help="Photos, or folders of them.")],
    out: Annotated[Path | None, typer.Option(help="The CSV file to write. Default: standard output.")] = None,
    threshold: Annotated[
        float | None,
        typer.Option(min=0, max=1, help="Say 'unknown' below this probability, or for an unfamiliar photo."),
    ] = None,
    maps: Annotated[
        bool, typer.Option("--map", help="Also draw the materials across each photo, into --map-dir.")
    ] = False,
    map_dir: Annotated[Path, typer.Option(help="The folder for those pictures.")] = Path("maps"),
    assignments: Assignments = None,
    file: ParamsFile = None,
) -> None:
    """Label new photos. Columns: path, label, probability."""
    params = read_params(file, assignments, needs_images=False)
    from matrec.commands.predict import predict

    predict(params, model, paths, out, threshold, map_dir if maps else None)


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
