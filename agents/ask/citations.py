"""Finds an answer's citations, and checks each against what the model was sent."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePosixPath

MAX_CITATIONS = 200

_FENCED = r"^[ \t]*(?P<fence>```|~~~)(?s:.*?)(?:^[ \t]*(?P=fence)|\Z)"
_COMMIT = r"\b[Cc]ommit `?(?P<sha>[0-9a-f]{7,40})\b"
_ANY_PATH = r"[\w@+./-]{1,300}\.[A-Za-z]\w{0,9}"
_RANGE = r"(\d{1,7})(?!\d)(?:(?: ?[-\u2013] ?| to )L?(\d{1,7})(?!\d))?"
_BEFORE_LINES = r"(?::L?|#L|`?,? \(?lines? )"
# After a space, a number is another range only where the citation visibly ends: "a.py:3, 50 or more" has one.
_MORE_RANGES = rf"(?:(?:, ?{_RANGE}){{1,20}}(?=[`\])]))?"


@dataclass(frozen=True)
class Span:
    path: str
    start_line: int
    end_line: int


@dataclass(frozen=True)
class Citation:
    """It stands at `answer[start:end]`, and names either lines or a commit."""

    start: int
    end: int
    was_sent: bool
    path: str = ""
    start_line: int = 0
    end_line: int = 0
    commit: str = ""


def check_citations(answer: str, sent: Sequence[Span], sent_commits: Sequence[str] = ()) -> list[Citation]:
    return list(islice(_citations(answer, sent, sent_commits), MAX_CITATIONS))


def _citations(answer: str, sent: Sequence[Span], sent_commits: Sequence[str]) -> Iterator[Citation]:
    paths = {span.path for span in sent}
    # Those that were sent are looked for by name, since they may hold spaces or brackets, or have no extension.
    named = "|".join([*map(re.escape, sorted(paths, key=len, reverse=True)), _ANY_PATH])
    lines = rf"(?<![\w@+./:-])(?P<path>{named}){_BEFORE_LINES}(?P<ranges>{_RANGE}{_MORE_RANGES})"
    # In ASCII, because Chinese and Japanese put no space before a citation.
    for found in re.finditer(f"{_FENCED}|{_COMMIT}|{lines}", answer, re.MULTILINE | re.ASCII):
        if sha := found["sha"]:
            whole = next((commit for commit in sent_commits if commit.startswith(sha)), "")
            yield Citation(*found.span("sha"), was_sent=bool(whole), commit=whole or sha)
        elif found["path"] and (path := _file_meant(found["path"], paths)):
            for cited in re.compile(_RANGE).finditer(answer, *found.span("ranges")):
                start = found.start() if cited.start() == found.start("ranges") else cited.start()
                # In "`a.py` lines 3-4", the lines alone stand for it, so that the Markdown stays whole.
                start = cited.start() if "`" in answer[start : cited.start()] else start
                span = Span(path, int(cited[1]), int(cited[2] or cited[1]))
                yield Citation(start, cited.end(), _is_covered(span, sent), path, span.start_line, span.end_line)


def _file_meant(written: str, paths: set[str]) -> str:
    """A path may lack its first folders. Nothing is meant by the likes of example.com:443."""
    written = written.removeprefix("./")
    if written in paths:
        return written
    if len(longer := [path for path in paths if path.endswith(f"/{written}")]) == 1:
        return longer[0]
    is_a_file = "/" in written or PurePosixPath(written).suffix in {PurePosixPath(path).suffix for path in paths}
    return written if is_a_file else ""


def _is_covered(cited: Span, sent: Sequence[Span]) -> bool:
    """Every line must have been sent, though neighbouring excerpts may share them."""
    next_line = cited.start_line
    for span in sorted((span for span in sent if span.path == cited.path), key=lambda span: span.start_line):
        if span.start_line <= next_line <= span.end_line:
            next_line = span.end_line + 1
    return cited.start_line <= cited.end_line < next_line
