import json
from dataclasses import asdict
from typing import Any

from django.core.management import BaseCommand, CommandParser

from gitops.management.repositories import find_repository
from indexing.search.previews import preview
from indexing.search.services import search
from indexing.store.services import ensure_indexed
from quad.core.errors import InvalidInput
from quad.core.text import one_line, require_within_text_limit
from quad.runtime.progress import console


class Command(BaseCommand):
    help = "Searches a repository's code, with no model."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("label", metavar="ORG/REPO")
        parser.add_argument("words", nargs="+", metavar="QUERY")
        parser.add_argument("--limit", type=int, default=10, help="How many files to list.")
        parser.add_argument("--json", action="store_true", dest="as_json", help="Print the API's `data`.")

    def handle(self, *, label: str, words: list[str], limit: int, as_json: bool, **_: Any) -> None:
        query = " ".join(words)
        require_within_text_limit(query, "query")
        if not query.strip():
            raise InvalidInput("The query is empty. Give some words, a name or a ticket's text.")
        if limit < 1:
            raise InvalidInput("--limit must be 1 or more.")
        repository = find_repository(label)
        ensure_indexed(repository, console.print)
        result = search(repository, query, limit=limit)
        if as_json:
            self.stdout.write(json.dumps(asdict(result), indent=2))
            return
        for file in result.files:
            shown = preview(file.excerpts[0], query, length=3)
            self.stdout.write(f"{one_line(file.path)}:{shown.start_line}")
            for number, line in enumerate(shown.lines, shown.start_line):
                self.stdout.write(f"{number:>7}  {one_line(line)[:160]}")
        console.print(result.note if result.files else "Nothing matches. Try other words.")
