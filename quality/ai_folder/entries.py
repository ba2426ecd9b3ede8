"""Adds an entry to one of the files that people write."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from quad.core.text import one_line
from quality.ai_folder.layout import DECISIONS
from quality.ai_folder.markdown import appended, plain, text_of

MAX_HEADING_LENGTH = 100

_SECTION_START = re.compile(r"^#+ ", re.MULTILINE)
_OCCASION = re.compile(r"\A\d{4}-\d\d-\d\d: (.*)\s+Participants:.*")


@dataclass(frozen=True)
class Entry:
    path: str
    heading: str
    text: str
    participants: Sequence[str] = ()

    def is_in(self, files: Mapping[str, bytes]) -> bool:
        """Whether a section has this heading and this text, whatever its date and participants."""
        sections = _SECTION_START.split(text_of(files, self.path))
        return one_line(" ".join(self._as_written())) in (one_line(_OCCASION.sub(r"\1", one)) for one in sections)

    def _as_written(self) -> tuple[str, str]:
        """A heading that is too long is shortened, and the text then has it in full."""
        heading, text = plain(one_line(self.heading)), plain(self.text)
        if len(heading) <= MAX_HEADING_LENGTH:
            return heading, text
        is_repeated = one_line(self.heading) in one_line(self.text)
        return heading[:MAX_HEADING_LENGTH].rsplit(" ", 1)[0] + "…", text if is_repeated else f"{heading}\n\n{text}"

    def as_markdown(self, today: date) -> str:
        heading, text = self._as_written()
        if self.path != DECISIONS:
            return f"## {heading}\n\n{text}"
        participants = plain(one_line(", ".join(dict.fromkeys(self.participants))))
        return f"## {today}: {heading}\n\nParticipants: {participants}\n\n{text}"

    def added_to(self, files: Mapping[str, bytes], today: date) -> bytes:
        title = "" if self.path in files else f"# {self.path.rpartition('/')[2].removesuffix('.md').title()}\n\n"
        return appended(files, self.path, title + self.as_markdown(today))
