"""CSV files in which no name can turn into a formula."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")


def csv_bytes(frame: "pd.DataFrame") -> bytes:
    """UTF-8. Text that a spreadsheet would evaluate gets an apostrophe before it."""
    frame = frame.copy(deep=False)
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        frame[name] = frame[name].map({value: as_text(value) for value in frame[name].unique()})
    text = frame.rename(columns=as_text).to_csv(index=False, lineterminator="\n")
    return text.encode(errors="backslashreplace")


def as_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
