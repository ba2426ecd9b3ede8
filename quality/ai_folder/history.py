"""The folder's git history. With no git, nothing is found."""

import re
from collections.abc import Iterator
from datetime import date

from quality.ai_folder.bridges import BRIDGES
from quality.ai_folder.findings import Finding, Kind
from quality.ai_folder.layout import DECISIONS, FOLDER
from quality.ai_folder.markdown import sections_of, text_of, without_comments
from quality.ai_folder.sources import Source

VERSIONS_COMPARED = 50


def _words(text: str) -> str:
    """A formatter may wrap lines or change bullets, and has rewritten nothing by that."""
    return " " + " ".join(re.findall(r"[^\W_]+|[<>=%$]", text)) + " "


def _earlier_decisions(source: Source) -> Iterator[tuple[str, str]]:
    """Newest first. Only this branch's own versions count: a draft on a merged branch was not yet a decision."""
    options = ("--first-parent", f"--max-count={VERSIONS_COMPARED}", "--format=%H")
    for commit in (source.git("log", *options, source.commit, "--", DECISIONS) or b"").decode().split():
        content = source.git("cat-file", "blob", f"{commit}:{source.prefix}{DECISIONS}") or b""
        yield commit, without_comments(text_of({DECISIONS: content}, DECISIONS))


def rewritten_decisions(source: Source) -> Iterator[Finding]:
    """Every decision that was ever committed must still be there word for word, unless a later one amends it."""
    text = without_comments(text_of(source, DECISIONS))
    present, lines = _words(text), {section.title: section.line for section in sections_of(text)}
    amended = [_words(title).casefold() for title in re.findall(r"(?im)^\W*amends\W*:\W*(\w.*)", text)]
    reported = set()
    for commit, earlier in _earlier_decisions(source):
        for section in sections_of(earlier):
            said = _words(section.body if section.level < 2 else f"{section.title} {section.body}")
            is_amended = any(_words(section.title).casefold().endswith(title) for title in amended)
            if said.strip() and said not in present and not is_amended and section.title not in reported:
                reported.add(section.title)
                message = (
                    f"“{section.title or 'The beginning'}” has been changed or removed since commit {commit[:10]}. "
                    f"Restore it, or add a decision with the line “Amends: {section.title}”."
                )
                yield Finding(Kind.REWRITTEN, DECISIONS, message, lines.get(section.title, 0))


def last_worked_on(source: Source) -> date | None:
    """The day of the latest commit to anything but the memory."""
    excluded = [f":(exclude){path}" for path in (FOLDER, ".gitignore", *BRIDGES)]
    day = source.git("log", "--max-count=1", "--no-merges", "--format=%as", source.commit, "--", ".", *excluded)
    return date.fromisoformat(day.decode().strip()) if day and re.fullmatch(rb"\d{4}-\d\d-\d\d\s*", day) else None
