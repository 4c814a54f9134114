"""Runs, or rows of one run, against the first of them."""

import re
import sys
from pathlib import Path

from matrec.core.errors import MatrecError
from matrec.core.files import atomic
from matrec.report.compare import markup
from matrec.report.compare.account import account
from matrec.report.compare.runs import Run, open_run


def compare(
    names: list[str], latex: bool = False, swept: str | None = None, chart: Path | None = None
) -> str:
    """The tables as text. With a `swept` setting, also draw the results against it into `chart`."""
    runs = [open_run(name) for name in names]
    text = (markup.latex if latex else markup.markdown)(list(account(runs)))
    if swept:
        _draw(runs, swept, chart or Path(f"accuracy-by-{re.sub(r'[^A-Za-z0-9_.-]+', '-', swept)}.png"))
    return text


def _draw(runs: list[Run], setting: str, out: Path) -> None:
    from matrec.report.compare import sweep  # brings matplotlib

    if (kind := out.suffix.lower()[1:]) not in sweep.KINDS:
        raise MatrecError(f"Cannot draw into {out}. End its name in one of: {', '.join(sweep.KINDS)}.")
    if out.exists() and not (out.is_file() and sweep.CREATOR.encode() in out.read_bytes()):
        raise MatrecError(f"{out} exists, and is no chart of matrec's. Give another path with --plot.")
    content = sweep.chart(runs, setting, kind)
    with atomic(out) as draft:
        draft.write_bytes(content)
    print(f"Chart: {out}", file=sys.stderr)
