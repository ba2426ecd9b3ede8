"""Searches a draft for exact text or a regular expression, with `git grep`."""

import re
import threading
from contextlib import suppress
from dataclasses import dataclass

from gitops.drafts.services import tree_of_draft
from gitops.git.commands import error_summary, start_git
from gitops.git.trees import Tree
from gitops.models import EditorDraft
from quad.core.errors import InvalidInput

MAX_HITS = 500
MAX_OUTPUT_BYTES = 4 * 1024 * 1024
MAX_SEARCH_SECONDS = 10
MAX_QUERY_LENGTH = 500
SHOWN_BEFORE, SHOWN_IN_ALL = 24, 200

# git tells where a match ends only by its colour, so that is one which no file will hold.
_COLOURS = {f"color.grep.{part}": "" for part in ("filename", "lineNumber", "column", "separator")}
_COLOURS["color.grep.match"] = "#010203"
_MATCH = re.compile("\x1b\\[38;2;1;2;3m(.*?)\x1b\\[m")
_HIT = re.compile(rb"[0-9a-f]+:([^\0]+)\0(\d+)\0(\d+)\0([^\n]*)\n")
_PATTERN_OPTIONS = "(*ANYCRLF)(*UCP)"  # So that `$` matches before a CR, and `\w` matches any letter.
# An escape, a bracket expression or `{,3}`. Each is taken whole, so that what is inside one is not translated.
_PATTERN_PART = re.compile(r"\\.|\[\^?\]?(?>\[:\w+:\]|\\.|[^\]])*+\]|\{,(?P<most>\d+)\}")
_WORD_EDGES = {r"\<": r"\b(?=\w)", r"\>": r"\b(?<=\w)"}
_ONLY_IN_PCRE = re.compile(r"\\(?![bBsSwW])[A-Za-z]|\(\?|[*+?}]\?|\[[^\]]*\\[sSwW]")
_TOO_SLOW = "Make it more specific, and avoid a repeat inside a repeat, such as (a+)+."


@dataclass(frozen=True)
class Hit:
    """`column` and `length` count as the browser does."""

    path: str
    line: int
    column: int
    before: str
    rest: str  # From the match on.
    length: int = 0


class _PatternRefused(InvalidInput):
    code = "bad_pattern"


def require_query(query: str) -> None:
    if not query.strip() or len(query) > MAX_QUERY_LENGTH or "\n" in query:
        raise InvalidInput(f"Search for one line of at most {MAX_QUERY_LENGTH} characters.")


def _width(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _hit(found: re.Match[bytes]) -> Hit:
    start = int(found[3]) - 1
    path, before, rest = (part.decode(errors="replace") for part in (found[1], found[4][:start], found[4][start:]))
    shown, match = before.lstrip(), _MATCH.match(rest)
    shown = shown if len(shown) <= SHOWN_BEFORE else f"…{shown[-SHOWN_BEFORE:]}"
    rest = _MATCH.sub(r"\1", rest)[:SHOWN_IN_ALL].rstrip("\r")
    return Hit(path, int(found[2]), _width(before) + 1, shown, rest, _width(match[1].rstrip("\r")) if match else 0)


def _refusal(errors: bytes) -> InvalidInput:
    cause = error_summary(errors).rpartition("': ")[2].removeprefix("fatal: ")
    if "USE_LIBPCRE" in cause:
        return _PatternRefused(
            "This server's git was built without PCRE, so it reads only POSIX regular expressions. "
            "Write one of those, with [0-9] for \\d, or ask whoever runs QUAD to install a git with PCRE.",
            code="no_pcre",
        )
    if "match failed with error code" in cause:
        return InvalidInput(f"That regular expression takes too long to match. {_TOO_SLOW}", code="search_too_slow")
    advice = "Put \\ before a character to match it as it is, or choose Exact text."
    return _PatternRefused(f"That is not a valid regular expression: {cause}. {advice}")


def _as_pcre(pattern: str) -> str:
    """With what `grep -E` knows, and PCRE would silently take for plain text."""

    def translated(part: re.Match[str]) -> str:
        return f"{{0,{part['most']}}}" if part["most"] else _WORD_EDGES.get(part[0], part[0])

    return _PATTERN_OPTIONS + _PATTERN_PART.sub(translated, pattern)


def find_text(
    draft: EditorDraft, query: str, *, matches_case: bool = False, is_pattern: bool = False
) -> tuple[list[Hit], bool]:
    """The first hits, and whether they are all. A pattern is read as PCRE or, failing that, as POSIX."""
    require_query(query)
    tree = tree_of_draft(draft)
    if not is_pattern:
        return _grep(tree, "--fixed-strings", query, matches_case)
    try:
        return _grep(tree, "--perl-regexp", _as_pcre(query), matches_case)
    except _PatternRefused:
        if not _ONLY_IN_PCRE.search(query.replace("\\\\", "")):  # POSIX would take `\d` for the letter.
            with suppress(_PatternRefused):
                return _grep(tree, "--extended-regexp", query, matches_case)
        raise


def _grep(tree: Tree, syntax: str, query: str, matches_case: bool) -> tuple[list[Hit], bool]:
    options = ["-z", "-I", "--line-number", "--column", "--color=always", *["-i"] * (not matches_case)]
    options += [syntax, "-e", query]
    with start_git(tree.folder, "grep", *options, tree.sha, config=_COLOURS, env={"LC_ALL": "C.UTF-8"}) as process:
        assert process.stdout is not None
        assert process.stderr is not None
        limit = threading.Timer(MAX_SEARCH_SECONDS, process.kill)
        limit.start()
        lines: list[bytes] = []
        remaining = MAX_OUTPUT_BYTES
        while len(lines) <= MAX_HITS and remaining:
            if not (line := process.stdout.readline(remaining)):
                process.wait()
                break
            lines.append(line)
            remaining -= len(line)
        limit.cancel()
        process.kill()
        if process.wait() > 1:
            raise _refusal(process.stderr.read())
    if process.returncode < 0 and not lines:
        advice = f" {_TOO_SLOW}" * (syntax != "--fixed-strings")
        raise InvalidInput(f"The search was stopped after {MAX_SEARCH_SECONDS} s.{advice}", code="search_too_slow")
    hits = [_hit(found) for found in _HIT.finditer(b"".join(lines))]
    return hits[:MAX_HITS], process.returncode >= 0 and bool(remaining) and len(hits) <= MAX_HITS
