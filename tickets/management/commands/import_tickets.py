from collections import defaultdict
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandParser

from gitops.management.repositories import find_repository
from quad.core.errors import InvalidInput
from quad.core.text import counted
from quad.runtime.progress import console, step
from tickets.importing.exports import read_export
from tickets.importing.files import import_export, preview_export, summarize
from tickets.importing.vocabulary import CHOICES, Meanings

FIELDS = {field.removeprefix("ticket_"): field for field in CHOICES}


def _meanings(options: list[str]) -> Meanings:
    meanings: dict[str, dict[str, str]] = defaultdict(dict)
    for option in options:
        name, _, rest = option.partition(":")
        word, _, value = rest.rpartition("=")
        if name not in FIELDS or not word:
            raise InvalidInput(f"--map {option}: write type, priority or status, then :WORD=VALUE.")
        if value not in (values := CHOICES[FIELDS[name]].values):
            raise InvalidInput(f"--map {option}: the {name} must be one of {', '.join(values)}.")
        meanings[FIELDS[name]][word] = value
    return meanings


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(settings.MAX_IMPORT_BYTES + 1)  # Enough to tell that it is too large.
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from None


class Command(BaseCommand):
    help = "Imports a Jira, Linear or GitHub Projects export, or any CSV or TSV with a title column."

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

    def handle(self, *, label: str, path: Path, dry_run: bool, words: list[str], **_: Any) -> None:
        repository, meanings = find_repository(label), _meanings(words)
        with step(f"Reading {path.name}"):
            export = read_export(_read(path), meanings)
        with step(f"{'Comparing' if dry_run else 'Importing'} {counted(len(export.items), 'row')}: {export.format}"):
            if dry_run:
                report = preview_export(repository=repository, export=export)
            else:
                report = import_export(repository=repository, export=export, name=path.name, actor=None)
        for note in report["notes"]:
            console.print(note)
        for unknown in report["unknown_words"]:
            name, word = unknown["field"].removeprefix("ticket_"), unknown["word"]
            console.print(
                f"Rows with the unknown {name} “{word}”: {unknown['rows']:,}. Use --map to say what it means."
            )
        if report["unread_columns"]:
            console.print(f"Columns that are not imported: {', '.join(report['unread_columns'])}.")
        self.stdout.write(f"{label}: {summarize(report)}{' (dry run; nothing was saved)' if dry_run else ''}")
