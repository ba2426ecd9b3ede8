"""Reads a repository's memory for a prompt, within a budget."""

import bisect
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from indexing.languages.tokens import count_tokens
from quality.ai_folder.layout import DECISIONS, FILES, FOLDER, WORKSPACE
from quality.ai_folder.markdown import text_of, without_block, written_part
from quality.ai_folder.sessions import logs_in, open_questions

OTHER_TOOLS_FILES = ("AGENTS.md", "CLAUDE.md")
LATEST_LOGS = 5
MAX_TOKEN_LENGTH = 12  # In characters, generously. It spares counting text that cannot fit.
MIN_SECTION_LENGTH = 40  # In tokens.
CUT = "[…]"
_END_OF_A_RULE = re.compile(r"(?<!\d)[.!?。][)\"'`*]*(?=\s|$)|\S(?=\s*\n\s*(?:\n|[-*+#|]|\d+[.)] |```))")


@dataclass(frozen=True)
class Document:
    """What people have written in one file. For a log, only its open questions."""

    path: str
    text: str
    is_cut: bool = False

    @property
    def tokens(self) -> int:
        return count_tokens(self.text)


def _documents(files: Mapping[str, bytes], may_read: Callable[[str], bool]) -> Iterator[Document]:
    for path in filter(may_read, FILES):
        text = text_of(files, path)
        if path == WORKSPACE:
            yield Document(path, "\n".join(line for line in text.split("\n") if not line.startswith("#")).strip())
        else:
            yield Document(path, written_part(text))
    for path in filter(may_read, logs_in(files)[:LATEST_LOGS]):
        if questions := open_questions(text_of(files, path)):
            yield Document(path, "\n".join(["Open questions:", *(f"- {question}" for question in questions)]))
    # Their generated part only points to the folder. One is often a copy of the other.
    others = {path: written_part(without_block(text_of(files, path))) for path in filter(may_read, OTHER_TOOLS_FILES)}
    for text in dict.fromkeys(others.values()):
        yield Document(next(path for path in others if others[path] == text), text)


def _beginning(text: str, length: int) -> str:
    """Half a rule can say the opposite of the whole, so it ends with a sentence, an item or a paragraph."""
    if len(text) <= length:
        return text
    ends = [found.end() for found in _END_OF_A_RULE.finditer(text, 0, length + 8) if found.end() <= length]
    lines = text[:length].rpartition("\n")[0] if "." not in text else ""  # Settings, not prose.
    return f"{text[: ends[-1]] if ends else lines}\n{CUT}\n"


def _end(text: str, length: int) -> str:
    _, heading, rest = text[-length:].partition("\n## ")
    if heading:
        return f"{CUT}{heading}{rest}"
    end = _END_OF_A_RULE.search(text, max(len(text) - length, 0))
    return f"{CUT}\n{text[end.end() :].lstrip() if end else ''}"


def _shortened(document: Document, allowance: int) -> Document:
    """The beginning of each section or, of too many, the first ones. Decisions are appended, so their end is kept."""
    text = document.text
    sections = re.split(r"\n(?=## )", text)
    if document.path != DECISIONS and len(sections) * MIN_SECTION_LENGTH > allowance:
        sections = [text]

    def of_length(length: int) -> str:
        if document.path == DECISIONS:
            return _end(text, length)
        return "\n".join(_beginning(section, length) for section in sections).strip()

    lengths = range(1, min(len(text), allowance * MAX_TOKEN_LENGTH))
    fitting = bisect.bisect_right(lengths, allowance, key=lambda length: count_tokens(of_length(length)))
    return replace(document, text=of_length(fitting) if fitting else "", is_cut=True)


def is_memory(path: str) -> bool:
    return path.startswith(FOLDER) or path in OTHER_TOOLS_FILES


def read_memory(
    files: Mapping[str, bytes], budget_tokens: int, *, may_read: Callable[[str], bool] = lambda path: True
) -> list[Document]:
    """The folder's files in reading order, the latest logs' open questions, then AGENTS.md and CLAUDE.md.

    A file that holds only headings and comments is left out. The others get equal shares of the budget, and what a
    short one leaves goes to the longer ones, so that a long overview never crowds out the rules.
    """
    documents = [document for document in _documents(files, may_read) if document.text]
    sizes = {each.path: count_tokens(each.text[: (budget_tokens + 1) * MAX_TOKEN_LENGTH]) for each in documents}
    fitted: dict[str, Document] = {}
    for document in sorted(documents, key=lambda each: sizes[each.path]):
        allowance = budget_tokens // (len(documents) - len(fitted))
        fits = sizes[document.path] <= allowance and document.tokens <= allowance
        fitted[document.path] = document if fits else _shortened(document, allowance)
        budget_tokens -= fitted[document.path].tokens
    return [fitted[document.path] for document in documents if fitted[document.path].text]
