"""Adds an entry to one of the files that people write."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from quad.text import one_line
from quality.workspace.layout import DECISIONS
from quality.workspace.texts import appended, plain, text_of

LONGEST_HEADING = 100


@dataclass(frozen=True)
class Entry:
    path: str
    heading: str
    text: str
    participants: Sequence[str] = ()

    def is_in(self, files: Mapping[str, bytes]) -> bool:
        return f" {one_line(plain(self.text))} " in f" {one_line(text_of(files, self.path))} "

    def as_markdown(self, today: date) -> str:
        heading = plain(one_line(self.heading))
        if len(heading) > LONGEST_HEADING:
            heading = heading[:LONGEST_HEADING].rsplit(" ", 1)[0] + "…"
        if self.path != DECISIONS:
            return f"## {heading}\n\n{plain(self.text)}"
        participants = plain(one_line(", ".join(dict.fromkeys(self.participants))))
        return f"## {today}: {heading}\n\nParticipants: {participants}\n\n{plain(self.text)}"

    def added_to(self, files: Mapping[str, bytes], today: date) -> bytes:
        title = "" if self.path in files else f"# {self.path.rpartition('/')[2].removesuffix('.md').title()}\n\n"
        return appended(files, self.path, title + self.as_markdown(today))
