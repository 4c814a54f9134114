"""The options that commands share, and the settings that they add up to."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from matrec.core.errors import MatrecError
from matrec.methods import METHODS

if TYPE_CHECKING:
    from matrec.params import Params

SOURCE_HELP = "A folder, CSV, zip or tar of labelled photos. A public data set needs none: give --dataset."
METHOD_HELP = f"One of: {', '.join(METHODS)}."

Source = Annotated[Path | None, typer.Argument(exists=True, help=SOURCE_HELP, show_default=False)]
ModelFile = Annotated[
    Path, typer.Argument(exists=True, dir_okay=False, help="A file made by `matrec train`.")
]
Dataset = Annotated[
    str | None, typer.Option(metavar="NAME", help="Read SOURCE as this data set, such as fmd or kth-tips2-b.")
]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A key of params.yaml, such as patch=24."),
]
ParamsFile = Annotated[
    Path | None,
    typer.Option("--params", exists=True, dir_okay=False, help="A file like params.yaml, or a preset."),
]


Preset = Annotated[
    str | None, typer.Option(metavar="NAME", help="Settings that ship with matrec, such as quick or best.")
]
Masks = Annotated[
    Path | None,
    typer.Option(exists=True, help="A folder of label images, to learn and measure material maps."),
]


def read_params(
    file: Path | None,
    assignments: list[str] | None,
    source: Path | None = None,
    dataset: str | None = None,
    needs_images: bool = True,
    preset: str | None = None,
    masks: Path | None = None,
) -> "Params":
    """The settings of one command. SOURCE is the user's own folder unless a public data set is named."""
    from matrec.params import Params, load_params

    params = load_params(file, assignments or (), preset)
    chosen = {"dataset": dataset} if dataset else {}
    if source:
        chosen["source"] = str(source.absolute())
        if not dataset and params.general.dataset == "virtual":
            chosen["dataset"] = "folder"
    if masks:
        chosen["masks"] = str(masks.absolute())
    if needs_images and not chosen and "dataset" not in params.given:
        raise MatrecError("No photos are given. Give a folder as SOURCE, or name a data set with --dataset.")
    return Params(params.given | chosen)
