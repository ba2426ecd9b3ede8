"""Finds the table in a file's text: its separator, its header and its rows."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import TYPE_CHECKING

from quad.core.errors import InvalidInput
from quad.core.text import one_line
from tickets.importing.columns import MAX_NAME_LENGTH, Columns, Header, name_of
from tickets.importing.decoding import decode

if TYPE_CHECKING:
    from _csv import Reader

SEPARATORS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars"}
HEADER_IS_WITHIN = 50
_NO_SEPARATOR = "\x00"  # Decoding has removed it.
_EXCELS_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_NOT_A_TABLE = re.compile(
    r'\s*(?:(\[\s*[{\]]|\{\s*["}]|\["[^"\n]*"\s*[,\]])|<[?!]|<(?:html|table|rss)\b)', re.IGNORECASE
)
_REFERENCE = re.compile(r"#?\d+|[A-Z][A-Z0-9]*-\d+|https?://\S+")  # A number, a key or an address, and so no title.

csv.field_size_limit(2**31 - 1)  # The whole file has a limit already.


class Ambiguous(InvalidInput):
    """Only a person can tell. `about` is "title" or "list"."""

    code = "ambiguous"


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

    def _only_value(self, group: list[int]) -> str:
        cells = self.cells
        values = [value for at in group if at < len(cells) and (value := cells[at].strip())]
        if len(values) > 1 and len(set(values)) > 1:
            raise InvalidInput(
                f"{self} has different values under the repeated column {quoted(self.header.cells[group[0]])}: "
                f"{' and '.join(map(quoted, list(dict.fromkeys(values))[:2]))}. Rename or remove one of the columns."
            )
        return values[0] if values else ""

    def value(self, field: str) -> str:
        groups = self.header.places.get(field)
        return self._only_value(groups[self.level if field == "title" else 0]) if groups else ""

    def by_column(self, field: str) -> dict[str, str]:
        """Of a field that is put together from several columns."""
        return {self.header.labels[group[0]]: self._only_value(group) for group in self.header.places.get(field, ())}

    @property
    def level(self) -> int:
        """How deep in a tree it is. Some trees repeat a row's ancestors to its left, so the last title counts."""
        groups = self.header.places["title"]
        return next((level for level in range(len(groups) - 1, 0, -1) if self._only_value(groups[level])), 0)


@dataclass(frozen=True)
class Table:
    """A file whose header has been found."""

    text: str
    encoding: str
    separator: str
    header_line: int  # The last, if the header has several.
    header: Header

    @property
    def format(self) -> str:
        other = "one column" if len(self.header.cells) == 1 else quoted(self.separator)
        return f"{self.header.tracker or 'Table'} ({self.encoding}, {SEPARATORS.get(self.separator, other)})"

    def first_rows(self) -> list[list[str]]:
        reader = _loosely_read(self.text, self.separator)
        return list(islice((cells for cells in reader if reader.line_num > self.header_line), HEADER_IS_WITHIN))

    def examples(self) -> dict[str, str]:
        """Each column's name, with an early value."""
        header, rows = self.header, self.first_rows()
        examples: dict[str, str] = {}
        for place, name in enumerate(header.names):
            example = next((row[place] for row in rows if place < len(row) and row[place].strip()), "")
            if name and (example or header.cells[place]) and not examples.get(label := header.label_of(name)):
                examples[label] = example and quoted(example)
        return examples


def _loosely_read(text: str, separator: str) -> "Reader":
    return csv.reader(io.StringIO(text[:1_000_000]), delimiter=separator, skipinitialspace=True)


def _candidates(text: str, separator: str, chosen: Columns) -> Iterator[tuple[tuple[int, ...], int, Header]]:
    """The first rows, each with its rank as a header and its line. The most known names win."""
    reader, widest = _loosely_read(text, separator), 0
    for cells in islice(filter(any, reader), HEADER_IS_WITHIN):
        header = Header(cells, chosen)
        width = sum(map(bool, header.cells))
        if not width or (reader.line_num == 1 and _EXCELS_HINT.match(text)):
            continue
        is_under_a_header = widest >= max(width, 2) and header.could_be_a_ticket
        known = 0 if is_under_a_header else len(header.known)
        # Among equals the first wins, unless it stands alone: then it is a title above the table.
        shape = (bool(header.title_options), width > 1) if known else (False, width)
        yield (known, *shape, -reader.line_num), reader.line_num, header
        widest = max(widest, width)


def _with_the_only_possible_title(table: Table) -> Table:
    """Of Item and Task, one often holds no more than numbers. Then there is nothing to ask."""
    header = table.header
    if len(header.title_options) < 2:
        return table
    cells = (pair for row in table.first_rows() for pair in zip(header.names, map(str.strip, row), strict=False))
    with_words = {name for name, cell in cells if cell and not _REFERENCE.fullmatch(cell)}
    titles = [header.label_of(name) for (name,) in header.title_options if name in with_words]
    return (
        replace(table, header=Header(header.cells, {**header.chosen, "title": titles[0]}))
        if len(titles) == 1
        else table
    )


def find_table(content: bytes, chosen: Columns) -> Table:
    text, encoding = decode(content)
    if found := _NOT_A_TABLE.match(text):
        kind = "JSON" if found[1] else "HTML or XML"
        raise InvalidInput(f"The file looks like {kind}. Export it as CSV or TSV instead.")
    hint = _EXCELS_HINT.match(text)
    candidates = [
        (*candidate, separator)
        for separator in dict.fromkeys([*(hint[1].strip('" ') if hint else ""), *SEPARATORS])
        for candidate in _candidates(text, separator, chosen)
    ]
    if not candidates:
        raise InvalidInput("The file is empty. Export it again.")
    _, line, header, separator = max(candidates, key=lambda candidate: candidate[0])
    table = Table(text, encoding, separator if len(header.cells) > 1 else _NO_SEPARATOR, line, header)
    return _with_the_only_possible_title(table)


def _require_columns(header: Header) -> None:
    listed = ", ".join(map(quoted, header.labels[:30]))
    if header.missing:
        raise InvalidInput(f"The file has no column {quoted(header.missing[0])}. It has {listed}.")
    if len(header.title_options) > 1:
        rivals = " or ".join(quoted(header.label_of(names[0])) for names in header.title_options)
        raise Ambiguous(f"Which column holds the tickets' titles: {rivals}?", about="title")
    if not header.title_options:
        raise Ambiguous(
            f"Which column holds the tickets' titles? The header is {listed}. If that is a ticket, add a header.",
            about="title",
        )


def _another_header(cells: list[str], current: Header) -> Header | None:
    """Exports that were joined repeat their header, and Jira's columns differ from one part to the next."""
    title = current.title_names[0]
    longest = min(2 * len(title) + 4, MAX_NAME_LENGTH)
    if not any(len(title) <= len(cell.strip()) <= longest and name_of(cell) == title for cell in cells):
        return None  # Spares most rows the full test.
    header = Header(cells, current.chosen)
    if header.names == current.names:
        return header
    # A ticket's own cells may be names of columns too, as Task and Resolved are.
    is_akin = header.title_names[:1] == [title] and len({*header.names} & {*current.names} - {""}) >= 2
    return header if is_akin and len(header.known) >= max(2, len(current.known) - 1) else None


def _rows(table: Table, *, has_quotes: bool = True) -> Iterator[Row]:
    separator, header_line, header = table.separator, table.header_line, table.header
    lines = islice(io.StringIO(table.text), header_line, None)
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


def _read_rows(table: Table) -> list[Row]:
    try:
        return list(_rows(table))
    except InvalidInput:
        # Many programs write TSV with no quoting at all. That reading is certain if it leaves every row whole.
        with suppress(InvalidInput):
            rows = list(_rows(table, has_quotes=False)) if table.separator == "\t" else []
            if rows and all(len(row.cells) == len(row.header.cells) for row in rows):
                return rows
        raise


def _require_cells_under_their_columns(table: Table, rows: list[Row]) -> None:
    """Hand-written rows may stop early. A row that is too long, or torn in two, would put text in wrong fields."""
    advice = "Put quotes around each cell that holds a separator or a line break."
    is_export = table.header.tracker in ("Jira", "Linear") and table.separator != "\t"  # Editors trim final tabs.
    short = []
    for row in rows:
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
    if len(short) <= 2 * (len(rows) - len(short)):
        for first, second in pairwise(short):
            if second.number == first.number + 1 and len(first.cells + second.cells) == len(first.header.cells) + 1:
                raise InvalidInput(f"{first} and the next look like one row that a line break has split. {advice}")


def read_rows(table: Table) -> list[Row]:
    _require_columns(table.header)
    rows = _read_rows(table)
    _require_cells_under_their_columns(table, rows)
    return rows
