"""The `matrec` command. Heavy modules are imported inside the commands, so that --help is instant."""

from typing import Annotated

import typer

from matrec import __version__
from matrec.cli import compare, models, photos
from matrec.core.program import as_program

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)

app.command()(photos.inspect)
app.command()(photos.evaluate)
app.command()(compare.compare)
app.command()(models.train)
app.command()(models.predict)
app.command()(models.score)
app.command()(models.export)
app.command()(photos.extract)


def main() -> None:
    with as_program():
        app()


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"matrec {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Tell materials apart from photos. Start with `inspect`, then `evaluate`, `train` and `predict`.

    Exit codes: 0 done; 1 a problem with the input or the settings; 2 a wrong command line.
    """
