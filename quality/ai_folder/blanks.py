"""The questions that the scaffold leaves for people, and filling them in."""

import functools
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib import resources

from gitops.edits import decode_text
from quality.ai_folder.layout import DECISIONS, PROSE
from quality.ai_folder.markdown import plain, sections_of, text_of


@dataclass(frozen=True)
class Blank:
    path: str
    heading: str
    question: str

    def filled_in(self, files: Mapping[str, bytes], answer: str) -> bytes:
        """The answer takes the question's place. Everything else in the file stays."""
        decoded = decode_text(files[self.path])
        assert decoded is not None
        text = plain(answer).replace("\n", "\r\n" if "\r\n" in decoded.text else "\n")
        return decoded.encode(decoded.text.replace(f"<!-- {self.question} -->", text, 1))


@functools.cache
def _questions(path: str) -> list[str]:
    template = resources.files("quality.ai_folder.templates") / posixpath.basename(path)
    return re.findall(r"<!-- (.+?) -->", template.read_text(encoding="utf-8"))


def blanks_in(files: Mapping[str, bytes]) -> Iterator[Blank]:
    """Never in decisions.md: only people decide."""
    for path in PROSE:
        for section in sections_of(text_of(files, path)) if path != DECISIONS else ():
            asked = [question for question in _questions(path) if f"<!-- {question} -->" in section.body]
            yield from (Blank(path, section.title, question) for question in asked)
