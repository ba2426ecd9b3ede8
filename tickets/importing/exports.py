"""Reads a tracker's export, or any table with a title column. It needs no database."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from quad.core.errors import InvalidInput, TooLarge
from quad.core.text import one_line, require_within_text_limit
from tickets.importing.columns import AZURE_DEVOPS, Columns
from tickets.importing.items import (
    MAX_KEY_LENGTH,
    MAX_LABEL_LENGTH,
    MAX_TITLE_LENGTH,
    Item,
    fitted_labels,
    fitted_text,
    key_in,
    link_in,
)
from tickets.importing.parents import link_levels, link_parents
from tickets.importing.rich_text import as_markdown
from tickets.importing.tables import Ambiguous, Row, Table, find_table, quoted, read_rows
from tickets.importing.vocabulary import CHOICES, Meanings, meaning_in_labels, meaning_of, spelling
from tickets.models import Priority, Status

_FORMATTED_NUMBER = re.compile(r"(\d{1,3}(?:[,. '\u202f]\d{3})+|\d+)(?:[.,]00?)?")
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|count):?", re.IGNORECASE)
_UNITS = re.compile(r"[(\[][^()\[\]]{0,12}[)\]]|-+")
_NOTHING = {"-", "\u2013", "—", "N/A", "NA", "NULL", "NONE", "NAN", "#N/A"}
_KEY = re.compile(r"#?\d+|[A-Z][A-Z0-9]*-\d+")
_AZURE_PRIORITIES = {"1": Priority.CRITICAL, "2": Priority.HIGH, "3": Priority.MEDIUM, "4": Priority.LOW}


@dataclass
class Export:
    format: str
    tracker: str
    unread_columns: list[str]
    items: list[Item] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unknown_words: Counter[tuple[str, str]] = field(default_factory=Counter)  # By field and word, explained or not.


def _text(cell: str) -> str:
    """Exports put an apostrophe before what a spreadsheet would take for a formula."""
    return cell[1:] if cell[:2] in ("'=", "'+", "'-", "'@") else cell


def _plain_number(cell: str) -> str:
    """A whole number without the formatting that a spreadsheet gives it. Empty for anything else."""
    number = _FORMATTED_NUMBER.fullmatch(cell)
    return unicodedata.normalize("NFKC", re.sub(r"\D", "", number[1])) if number else ""


def _name(row: Row, cell: str, *, may_be_decimal: bool) -> str:
    """A key or an id."""
    if not cell:
        return ""
    name = key_in(cell) or one_line(_text(cell))
    if _ROUNDED_NUMBER.fullmatch(name):
        raise InvalidInput(f"{row} has the id {name}, which a spreadsheet has rounded. Format the column as text.")
    if not may_be_decimal and (number := _plain_number(name)):
        return number
    return "" if name.upper() in _NOTHING else name


def _is_ornament(row: Row, *, is_first: bool, is_last: bool) -> bool:
    """A row of units under the header, or of totals at the foot."""
    filled = [cell.strip() for cell in row.cells if cell.strip()]
    if is_last and len(filled) > 1 and _TOTAL.fullmatch(filled[0]):
        return not any(character.isalpha() for cell in filled[1:] for character in cell)
    return is_first and len(row.cells) > 1 and all(_UNITS.fullmatch(cell) for cell in filled)


def _description(row: Row, convert: Callable[[str], str] = str) -> str | None:
    """Each column after the first goes under its own name."""
    parts = [(label, convert(_text(cell))) for label, cell in row.by_column("description").items()]
    if not parts:
        return None
    sections = [parts[0][1], *(f"## {label}\n\n{text}" for label, text in parts[1:] if text)]
    return "\n\n".join(filter(None, sections))


def _status(row: Row, word: str) -> str | None:
    """A tracker's other columns tell what a team's own status means, and whether Done was in fact done."""
    status = meaning_of("status", word) or meaning_of("status", row.value("category"))
    if status is None and row.header.tracker and (row.values("cancelled") or row.values("completed")):
        status = Status.CANCELLED.value if row.values("cancelled") else Status.DONE.value
    if status == Status.DONE and any(meaning_of("status", why) == Status.CANCELLED for why in row.values("resolution")):
        return Status.CANCELLED.value
    return status


def _known_meaning(row: Row, name: str, word: str) -> str | None:
    is_ranked = name == "priority" and row.header.tracker == AZURE_DEVOPS  # Elsewhere, 1 may as well be the lowest.
    if is_ranked and (priority := _AZURE_PRIORITIES.get(_plain_number(word))):
        return priority.value
    return _status(row, word) if name == "status" else meaning_of(name, word)


class _Reader:
    def __init__(self, export: Export, rows: list[Row], meanings: Meanings) -> None:
        self.export = export
        self.meanings = {(name, spelling(word)): value for name in meanings for word, value in meanings[name].items()}
        # Outline numbers, such as 1.2 and 1.10, are names and not amounts.
        self.has_outline = any(re.fullmatch(r"\d+\.([1-9]|\d[1-9]|[1-9]0)", row.value("key")) for row in rows)
        self.shortened: dict[str, list[Row]] = {"title": [], "label": []}

    def item(self, row: Row) -> Item:
        item = Item(str(row), self.text_fields(row, _description(row)))
        if row.header.tracker == AZURE_DEVOPS and (html := item.fields.get("description")):
            item.source_text, item.fields = html, self.text_fields(row, _description(row, as_markdown))
        if len(row.value("title")) > MAX_TITLE_LENGTH and item.fields["title"].endswith("…"):
            self.shortened["title"].append(row)
        self.identify(item, row)
        if "labels" in row.header.places:
            labels = [label for cell in row.values("labels") for label in re.split(r"[,;\n]", _text(cell))]
            item.fields["labels"] = fitted_labels(labels)
            if any(len(label.strip()) > MAX_LABEL_LENGTH for label in labels):
                self.shortened["label"].append(row)
        if "assignee" in row.header.places:
            item.assignee = one_line(next(iter(row.values("assignee")), ""))
        for name in CHOICES:
            if value := self.choice(item, row, name):
                item.fields[name] = value
        return item

    def text_fields(self, row: Row, description: str | None) -> dict[str, str]:
        title = _text(row.value("title"))
        fields = fitted_text(title, description)
        if not fields["title"]:
            raise InvalidInput(
                f"{row} has no title, but it holds {quoted(' '.join(row.cells))}. Add one, or remove it."
            )
        try:
            require_within_text_limit(fields.get("description", ""), "description")
        except TooLarge as error:
            raise TooLarge(f"{row}: {error.message}") from None
        return fields

    def identify(self, item: Item, row: Row) -> None:
        url = row.value("url")
        key, linked = _name(row, row.value("key"), may_be_decimal=self.has_outline), key_in(url)
        item.key = linked if linked and key.lstrip("#") in ("", linked.rpartition("#")[2]) else key
        item.source_id = _name(row, row.value("id"), may_be_decimal=self.has_outline)
        if max(len(item.key), len(item.source_id)) > MAX_KEY_LENGTH:
            raise InvalidInput(
                f"{row} has a key or id of over {MAX_KEY_LENGTH} characters. Check that its cells line up."
            )
        if link := link_in(url):
            item.fields["original_url"] = link
        if "parent" in row.header.places:
            item.parent_name = _name(row, next(iter(row.values("parent")), ""), may_be_decimal=self.has_outline)

    def choice(self, item: Item, row: Row, name: str) -> str | None:
        word = one_line(_text(row.value(name))[:100])
        if not word or word.upper() in _NOTHING:
            return meaning_in_labels(name, item.fields.get("labels", ())) if name == "ticket_type" else None
        value = _known_meaning(row, name, word)
        if value is None:
            self.export.unknown_words[name, word] += 1
        value = self.meanings.get((name, spelling(word)), value)
        if value is None or spelling(value) != spelling(word):
            item.remarks.append(f"{name.removeprefix('ticket_')} {word}")
        return value


def _without_repeats(items: list[Item], notes: list[str]) -> list[Item]:
    """Exports that overlap hold some tickets twice."""
    kept, by_key = [], dict[str, Item]()
    for item in items:
        first = by_key.setdefault(item.key.upper(), item) if item.key else item
        if first is item:
            kept.append(item)
        elif (first.fields, first.parent_name) != (item.fields, item.parent_name):
            raise InvalidInput(
                f"{first.place} and {item.place.lower()} both have the key {quoted(item.key)}, but differ. "
                "Remove one of them, give it a key of its own, or leave the Key column out."
            )
    if repeats := len(items) - len(kept):
        notes.append(f"Rows left out because they repeat an earlier row: {repeats:,}.")
    return kept


def _require_titles(rows: list[Row]) -> None:
    """Under Issue or Task, some sheets have numbers."""
    header = rows[0].header
    if header.is_title_a_guess and len(header.cells) > 1 and all(_KEY.fullmatch(row.value("title")) for row in rows):
        name = quoted(header.labels_for("title")[0])
        raise Ambiguous(f"Which column holds the tickets' titles? {name} seems to hold their keys.", about="title")


def read_export(content: bytes, meanings: Meanings | None = None, columns: Columns | None = None) -> Export:
    return export_in(find_table(content, columns or {}), meanings or {})


def export_in(table: Table, meanings: Meanings) -> Export:
    export = Export(table.format, table.header.tracker, table.header.unread)
    every_row, rows = read_rows(table), []
    for row in every_row:
        is_first, is_last = row is every_row[0], row is every_row[-1]
        if (is_first or is_last) and _is_ornament(row, is_first=is_first, is_last=is_last):
            export.notes.append(f"{row} was left out, as totals or units: {quoted(' '.join(row.cells))}.")
        else:
            rows.append(row)
    if not rows:
        raise InvalidInput("The file has a header but no tickets. Check the filter that you exported with.")
    _require_titles(rows)
    reader = _Reader(export, rows, meanings)
    items = [reader.item(row) for row in rows]
    if len(table.header.title_names) > 1:
        link_levels([(item, row.level) for item, row in zip(items, rows, strict=True)])
    export.items = _without_repeats(items, export.notes)
    link_parents(export.items)
    for what, limit in (("title", MAX_TITLE_LENGTH), ("label", MAX_LABEL_LENGTH)):
        if cut := reader.shortened[what]:
            first = str(cut[0]).lower()
            export.notes.append(f"Rows with a {what} shortened to {limit} characters: {len(cut):,}, from {first}.")
    return export
