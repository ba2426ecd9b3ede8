from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandParser

from gitops.management.repositories import find_repository
from quad.core.absolute_urls import absolute_url
from quad.core.errors import InvalidInput
from quad.core.text import counted
from quad.runtime.progress import console, step
from tickets.importing.columns import FIELDS, Columns
from tickets.importing.exports import read_export
from tickets.importing.files import import_export, preview_export, summarize
from tickets.importing.tables import Ambiguous
from tickets.importing.vocabulary import CHOICES, Meanings, spelling

OPTION_NAMES = {label.lower(): field for field, label in FIELDS.items()}
HOW_TO_ANSWER = {"title": "Say which with --column title=NAME.", "list": "Say which with --list same or --list new."}


def _columns(options: list[str]) -> Columns:
    columns = {}
    for option in options:
        name, equals, column = option.partition("=")
        if name.lower() not in OPTION_NAMES or not equals:
            raise InvalidInput(f"--column {option}: write one of {', '.join(OPTION_NAMES)}, then =NAME.")
        columns[OPTION_NAMES[name.lower()]] = column.strip()
    return columns


def _meanings(options: list[str]) -> Meanings:
    meanings: dict[str, dict[str, str]] = defaultdict(dict)
    for option in options:
        name, _, rest = option.partition(":")
        word, _, value = rest.rpartition("=")
        if (field := OPTION_NAMES.get(name, "")) not in CHOICES or not word:
            raise InvalidInput(f"--map {option}: write type, priority or status, then :WORD=VALUE.")
        if value not in (values := CHOICES[field].values):
            raise InvalidInput(f"--map {option}: the {name} must be one of {', '.join(values)}.")
        meanings[field][spelling(word)] = value
    return meanings


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(settings.MAX_IMPORT_BYTES + 1)  # Enough to tell that it is too large.
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from None


def _print_remarks(report: dict[str, Any], meanings: Meanings) -> None:
    for note in report["notes"]:
        console.print(note)
    for unknown in report["unknown_words"]:
        field, word, rows = unknown["field"], unknown["word"], unknown["rows"]
        if spelling(word) not in meanings.get(field, {}):
            name = FIELDS[field].lower()
            console.print(f"Rows with the unknown {name} “{word}”: {rows:,}. Use --map to say what it means.")
    if report["unread_columns"]:
        console.print(
            f"Columns that are not imported: {', '.join(report['unread_columns'])}. Use --column to read one."
        )


class Command(BaseCommand):
    help = "Imports a Jira, Linear, Azure DevOps or GitHub Projects export, or any CSV or TSV of tickets."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("label", metavar="ORG/REPO")
        parser.add_argument("path", metavar="FILE", type=Path)
        parser.add_argument("--dry-run", action="store_true", help="Say what would happen, and import nothing.")
        parser.add_argument(
            "--map",
            action="append",
            default=[],
            dest="words",
            metavar="FIELD:WORD=VALUE",
            help="What one of the file's words means, as in status:Blocked=in_progress. May be repeated.",
        )
        parser.add_argument(
            "--column",
            action="append",
            default=[],
            dest="columns",
            metavar="FIELD=NAME",
            help="Which column holds a field, as in title=Task. With no name, the field is left out. May be repeated.",
        )
        parser.add_argument(
            "--list",
            choices=["same", "new"],
            dest="which_list",
            help="Whether this is a newer export of an earlier file with the same keys, or another list.",
        )

    def handle(
        self,
        *,
        label: str,
        path: Path,
        dry_run: bool,
        words: list[str],
        columns: list[str],
        which_list: str | None,
        **_: Any,
    ) -> None:
        repository, meanings, chosen = find_repository(label), _meanings(words), _columns(columns)
        is_same = which_list == "same" if which_list else None
        run = preview_export if dry_run else partial(import_export, actor=None)
        try:
            with step(f"Reading {path.name}"):
                export = read_export(_read(path), meanings, chosen)
            with step(
                f"{'Comparing' if dry_run else 'Importing'} {counted(len(export.items), 'row')}: {export.format}"
            ):
                report = run(repository=repository, export=export, name=path.name, is_same_list=is_same)
        except Ambiguous as question:
            raise InvalidInput(f"{question.message} {HOW_TO_ANSWER[question.details['about']]}") from None
        _print_remarks(report, meanings)
        if not dry_run and (record := repository.imports.get(pk=report["import_id"])).can_be_undone:
            console.print(f"To undo this: {absolute_url(record.get_absolute_url())}")
        self.stdout.write(f"{label}: {summarize(report)}{' (dry run; nothing was saved)' if dry_run else ''}")
