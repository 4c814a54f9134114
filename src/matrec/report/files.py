"""The files that every run writes, whatever it measures."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from matrec.core.files import atomic
from matrec.report import pictures
from matrec.report.evidence import Evidence, json_bytes
from matrec.report.spreadsheet import csv_bytes

Content: TypeAlias = bytes | pd.DataFrame | dict[str, Any]

_CURVES = {"dictionary": "examples", "training": "epoch", "learning": "specimens"}


def write_run(
    evidence: Evidence,
    metrics: Path,
    report: Path,
    tracked: Mapping[str, Content],
    others: Mapping[str, Content],
) -> None:
    """Write `tracked` into `metrics`, `others` into `report`, and the evidence into both.

    A plot that is missing or empty is written blank, since DVC wants the same files from every run. The
    two folders may be one. No file is replaced until all have been written.
    """
    tracked = dict(tracked)
    tracked.setdefault("plots/filters.png", pictures.filter_overview({}, evidence.title))
    for curve, x in _CURVES.items():
        if not len(tracked.get(name := f"plots/{curve}_curve.csv", ())):  # DVC cannot plot a bare header
            blank = {"dataset": [evidence.title], "method": "", "measure": "", x: 0, "value": np.nan}
            tracked[name] = pd.DataFrame(blank)
    proof = evidence.files()
    files = {metrics / name: content for name, content in (tracked | proof).items()}
    files |= {report / name: content for name, content in {**others, **proof}.items()}
    with ExitStack() as drafts:
        for path, content in files.items():
            drafts.enter_context(atomic(path)).write_bytes(_as_bytes(content))


def _as_bytes(content: Content) -> bytes:
    if isinstance(content, bytes):
        return content
    return json_bytes(content) if isinstance(content, dict) else csv_bytes(content)
