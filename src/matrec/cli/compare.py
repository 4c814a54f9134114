"""The command that sets finished runs side by side."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

RUNS_HELP = (
    "Two or more of: a git revision, a DVC experiment, a report's folder, or `workspace`. "
    "RUN:ROW or RUN:ROW+CLASSIFIER takes one row of it."
)


class Format(StrEnum):
    MARKDOWN = "markdown"
    LATEX = "latex"


def compare(
    runs: Annotated[list[str], typer.Argument(metavar="A B [...]", help=RUNS_HELP)],
    swept: Annotated[
        str | None, typer.Option("--x", metavar="SETTING", help="Also plot accuracy against this setting.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(help="That plot's PNG, PDF or SVG file. Default: accuracy-by-SETTING.png.")
    ] = None,
    markup: Annotated[Format, typer.Option("--format", help="Of the tables.")] = Format.MARKDOWN,
) -> None:
    """Set each run against the first: the difference, its interval, and whether it could be luck."""
    if len(runs) < 2:
        raise typer.BadParameter("give two or more, such as `main workspace` or `main:mlbp main:s3c`.")
    if plot and not swept:
        raise typer.BadParameter("--plot needs --x.")
    from matrec.commands.compare import compare

    print(compare(runs, markup == Format.LATEX, swept, plot))
