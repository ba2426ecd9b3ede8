"""Finds the table in a file's text: its separator, its header and its rows."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise

from quad.core.errors import InvalidInput
from quad.core.text import one_line
from tickets.importing.columns import NAMES, Header

SEPARATORS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars"}
HEADER_IS_WITHIN = 50
_NO_SEPARATOR = "\x00"  # Decoding has removed it.
_EXCELS_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_NAME_STARTS = {name.split()[0][:3] for names in NAMES.values() for name in names}

csv.field_size_limit(2**31 - 1)  # The whole file has a limit already.


def quoted(text: str) -> str:
    line = one_line(text[:200])
    return f"“{line[:60]}{'…' if len(line) > 60 else ''}”"


@dataclass(slots=True)
class Row:
    number: int  # As a spreadsheet counts. A cell with line breaks puts the lines ahead of the rows.
    line: int
    cells: list[str]
    header: Header

    def __str__(self) -> str:
        return f"Row {self.number}" + ("" if self.line == self.number else f" (line {self.line})")

    def values(self, field: str) -> list[str]:
        """Every value of a field that may have several, the best first."""
        cells, groups = self.cells, self.header.places.get(field, ())
        return [value for group in groups for at in group if at < len(cells) and (value := cells[at].strip())]

    def value(self, field: str) -> str:
        values = self.values(field)
        if len(values) > 1 and len(set(values)) > 1:
            name = self.header.cells[self.header.places[field][0][0]]
            raise InvalidInput(
                f"{self} has different values under the repeated column {quoted(name)}: "
                f"{' and '.join(map(quoted, list(dict.fromkeys(values))[:2]))}. Rename or remove one of the columns."
            )
        return values[0] if values else ""


@dataclass(frozen=True)
class Table:
    separator: str
    header: Header
    rows: list[Row]


def _find_header(text: str) -> tuple[str, int, Header]:
    """The separator, and the line after the header. The row that names the most known columns is the header."""
    hint = _EXCELS_HINT.match(text)
    start = text[:1_000_000]
    candidates = []
    for separator in dict.fromkeys([*(hint[1].strip('" ') if hint else ""), *SEPARATORS]):
        reader = csv.reader(io.StringIO(start), delimiter=separator, skipinitialspace=True)
        for cells in islice(filter(any, reader), HEADER_IS_WITHIN):
            if (header := Header(cells)).strength:
                # Among equals the first wins, unless it stands alone: then it is a title above the table.
                rank = header.strength, sum(map(bool, header.cells)) > 1 and len(cells) > 1, -reader.line_num
                candidates.append((rank, separator, reader.line_num, header))
    if not candidates:
        first = start.strip().partition("\n")[0]
        if not first:
            raise InvalidInput("The file is empty. Export it again.")
        if kind := {"<": "HTML or XML", "{": "JSON", "[": "JSON"}.get(first[0]):
            raise InvalidInput(f"The file looks like {kind}. Export it as CSV or TSV instead.")
        raise InvalidInput(
            f"None of the first {HEADER_IS_WITHIN} rows names a title column; the first row is {quoted(first)}. "
            "Put Title or Summary above the tickets' titles."
        )
    _, separator, line, header = max(candidates, key=lambda candidate: candidate[0])
    return separator if len(header.cells) > 1 else _NO_SEPARATOR, line, header


def _another_header(cells: list[str], current: Header) -> Header | None:
    """Exports that were joined repeat their header, and Jira's columns differ from one part to the next."""
    known = sum(cell.lstrip("\"' \xa0*_[(")[:3].strip().lower() in _NAME_STARTS for cell in cells)
    if known < max(1, current.strength // 2):  # Spares most rows the full test.
        return None
    header = Header(cells)
    if header.names == current.names:
        return header
    # A ticket's own cells may be names of columns too, as Task and Resolved are.
    is_akin = header.title_name == current.title_name and len({*header.names} & {*current.names} - {""}) >= 2
    return header if is_akin and header.strength >= max(2, current.strength - 1) else None


def _rows(text: str, separator: str, header_line: int, header: Header, *, has_quotes: bool = True) -> Iterator[Row]:
    lines = islice(io.StringIO(text), header_line, None)
    if has_quotes:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    else:
        reader = csv.reader(lines, delimiter=separator, quoting=csv.QUOTE_NONE)
    number, line = header_line + 1, header_line + 1
    try:
        for cells in reader:
            if another := _another_header(cells, header):
                header = another
            elif "".join(cells).strip() not in ("", "```"):
                yield Row(number, line, cells, header)
            number, line = number + 1, header_line + reader.line_num + 1
    except csv.Error as error:
        cause = "is never closed, so the file may be cut off" if "end of data" in str(error) else "ends inside a cell"
        raise InvalidInput(
            f"{Row(number, line, [], header)} has a quotation that {cause}. "
            'Put quotes around the whole cell, and write each quote within it as "".'
        ) from None


def _read_rows(text: str, separator: str, header_line: int, header: Header) -> list[Row]:
    try:
        return list(_rows(text, separator, header_line, header))
    except InvalidInput:
        # Many programs write TSV with no quoting at all. That reading is certain if it leaves every row whole.
        with suppress(InvalidInput):
            rows = list(_rows(text, separator, header_line, header, has_quotes=False)) if separator == "\t" else []
            if rows and all(len(row.cells) == len(row.header.cells) for row in rows):
                return rows
        raise


def _require_cells_under_their_columns(table: Table) -> None:
    """Hand-written rows may stop early. A row that is too long, or torn in two, would put text in wrong fields."""
    advice = "Put quotes around each cell that holds a separator or a line break."
    is_export = table.header.tracker in ("Jira", "Linear") and table.separator != "\t"  # Editors trim final tabs.
    short = []
    for row in table.rows:
        width, expected = len(row.cells), len(row.header.cells)
        named = expected - (expected > 1 and not row.header.cells[-1])
        if (width > expected and "".join(row.cells[named:]).strip()) or (width < named and is_export):
            cells = f"{width} cell{'' if width == 1 else 's'}"
            raise InvalidInput(f"{row} has {cells}, but the header has {expected}. {advice}")
        title = row.value("title")
        if "\n" in title and title.count(table.separator) >= max(expected - 1, 2):
            raise InvalidInput(f"{row} has a title that begins with a quote and runs into the next row. {advice}")
        if width < named:
            short.append(row)
    if len(short) <= 2 * (len(table.rows) - len(short)):
        for first, second in pairwise(short):
            if second.number == first.number + 1 and len(first.cells + second.cells) == len(first.header.cells) + 1:
                raise InvalidInput(f"{first} and the next look like one row that a line break has split. {advice}")


def read_table(text: str) -> Table:
    separator, header_line, header = _find_header(text)
    table = Table(separator, header, _read_rows(text, separator, header_line, header))
    _require_cells_under_their_columns(table)
    return table
