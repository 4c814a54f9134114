"""Find the header and the rows in a CSV file, an Excel workbook or JSON lines."""

import csv
import io
import json
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from matrec.core.errors import MatrecError
from matrec.data.listing import suffix_of

HEADER_ROWS = 20  # a title and blank rows may stand above the header
MAX_ROWS = 2**20  # Excel's own limit
# What each column may be called, by rank: a name counts only if none of a higher rank is there.
COLUMNS = {
    "path": [
        "path",
        "file filename filepath image imagepath",
        "imageid imagename imagefile imagefilename img imgid imgname imgpath fname photo picture",
        "id name",
    ],
    "label": ["label", "class", "labels classname labelname", "category material target classid"],
    "group": ["group", "specimen", "groupid specimenid"],
    "split": ["split"],
}
VAGUE = 3  # the rank of names that are often something else

Row = list[str]


@dataclass
class Sheet:
    name: str
    header: Row
    rows: list[tuple[int, Row]]  # with their numbers, as a spreadsheet shows them

    @property
    def names(self) -> Row:
        return ["".join(filter(str.isalnum, cell)).lower() for cell in self.header]

    def rank(self, column: str) -> int | None:
        ranks = (rank for rank, names in enumerate(COLUMNS[column]) if set(names.split()) & set(self.names))
        return next(ranks, None)

    def cells(self, column: str) -> list[str] | None:
        """A column's text in each row, or None if there is no such column."""
        if (rank := self.rank(column)) is None:
            return self._ticked() if column == "label" else None
        at, *more = (at for at, name in enumerate(self.names) if name in COLUMNS[column][rank].split())
        if more:
            raise MatrecError(
                f"{self.name} has several columns that could be {column}. Name just one {column}."
            )
        return ["".join(row[at : at + 1]) for _, row in self.rows]

    @property
    def has_labels(self) -> bool:
        return self.rank("label") is not None or self._ticked() is not None

    def _ticked(self) -> list[str] | None:
        """The labels, where each class is a column and each row has a 1 in just one of them."""
        known = " ".join(name for ranks in COLUMNS.values() for name in ranks).split()
        classes = [at for at, name in enumerate(self.names) if name and name not in known]
        ticks = [["".join(row[at : at + 1]) for at in classes] for _, row in self.rows]
        if (
            len(classes) < 2
            or not ticks
            or any(row.count("1") != 1 or set(row) != {"0", "1"} for row in ticks)
        ):
            return None
        return [self.header[classes[row.index("1")]] for row in ticks]


def read_sheet(file: Path, labelled: bool, peek: bool = False) -> Sheet | None:
    """The table with a column of paths, and of labels if `labelled`. `peek` skims only its start."""
    try:
        sheets = [
            sheet for rows in _readings(file, peek) if (sheet := _below_header(file.name, rows, labelled))
        ]
    except csv.Error as error:
        raise MatrecError(f"Cannot read {file.name}: {error}. Check its quotation marks.") from None
    except (OSError, UnicodeError) as error:
        raise MatrecError(f"Cannot read {file.name}: {error}. Save it as CSV UTF-8.") from None
    if len(sheets) > 1 and suffix_of(file).startswith(".xls") and not peek:
        raise MatrecError(f"{file.name} has several sheets that list photos. Join them, or keep only one.")
    return sheets[0] if sheets else None


def _below_header(name: str, rows: Iterable[Row], labelled: bool) -> Sheet | None:
    numbered = enumerate(([cell.strip() for cell in row] for row in rows), 1)
    start = list(islice(numbered, HEADER_ROWS + 1))
    headers = []
    for number, header in start[:HEADER_ROWS]:
        sheet = Sheet(name, header, [row for row in start[number:] if any(row[1])])
        if (rank := sheet.rank("path")) is not None and (sheet.has_labels or not labelled):
            headers.append((rank == VAGUE, number, sheet))
    if not headers:
        return None
    sheet = min(headers)[2]
    sheet.rows += (row for row in numbered if any(row[1]))
    return sheet


def _readings(file: Path, peek: bool) -> Iterator[Iterable[Row]]:
    """The rows of each worksheet, or of the text under the delimiter that gives it a header."""
    if suffix_of(file).startswith(".xls"):
        yield from _worksheets(file, 2 * HEADER_ROWS if peek else MAX_ROWS)
        return
    with file.open(encoding="utf-8-sig", errors="replace" if peek else "strict") as opened:
        text = "".join(opened.readlines(1 << 16)).replace("\0", "") if peek else opened.read()
    if suffix_of(file) == ".jsonl":
        yield _records(file, text)
        return
    delimiter = max(",;\t|", key=lambda mark: _known_names(csv.reader(io.StringIO(text), delimiter=mark)))
    yield csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=not peek)


def _known_names(rows: Iterable[Row]) -> int:
    sheets = (Sheet("", row, []) for row in islice(rows, HEADER_ROWS))
    return max((sum(sheet.rank(column) is not None for column in COLUMNS) for sheet in sheets), default=0)


def _worksheets(file: Path, most: int) -> list[list[Row]]:
    from openpyxl import load_workbook

    try:
        with file.open("rb") as opened, warnings.catch_warnings(action="ignore"):  # of styles that it drops
            sheets = load_workbook(opened, read_only=True, data_only=True).worksheets
            for sheet in sheets:
                sheet.reset_dimensions()  # some programs state them wrongly
            shown = (sheet for sheet in sheets if sheet.sheet_state == "visible")
            return [[list(map(_text, row)) for row in islice(sheet.values, most)] for sheet in shown]
    except Exception as error:  # damage shows as zip, XML and key errors
        raise MatrecError(f"Cannot read {file.name}: {error}. Save it as CSV UTF-8.") from None


def _records(file: Path, text: str) -> list[Row]:
    try:
        records = [dict(json.loads(line)) for line in text.split("\n") if line.strip()]
    except (ValueError, TypeError) as error:
        raise MatrecError(f"Cannot read {file.name}: {error}. Write one JSON object on each line.") from None
    header = list(dict.fromkeys(key for record in records for key in record))
    return [header, *([_text(record.get(key)) for key in header] for record in records)]


def _text(value: object) -> str:
    whole = isinstance(value, float) and value.is_integer()
    return "" if value is None else f"{value:.0f}" if whole else str(value)
