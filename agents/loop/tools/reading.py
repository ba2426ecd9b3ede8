"""Tools that read the git tree and the index. They need no sandbox."""

from difflib import get_close_matches
from itertools import groupby, islice
from typing import Any

from agents.context.brief import pointer
from agents.context.parts import code_part, lines_of
from agents.gateway.prompt import Part
from agents.loop.journal import Result
from agents.loop.tools.base import NUMBER, TEXT, Tool, fields
from agents.loop.workspace import Workspace
from gitops.edits import split_lines
from gitops.git.commands import error_summary, run_git
from indexing.search.services import search
from quad.core.text import one_line
from quad.security.masking import mask
from quality.shell.shell import NOTES

MAX_LINES = 250
MAX_CHARACTERS = 16_000
MAX_NAMES = 150
MAX_MATCHES = 40
MAX_FILES = 8
GREP_SECONDS = 20


def _tidy(path: str) -> str:
    return "/".join(step for step in one_line(path).removeprefix("/sandbox/work").split("/") if step not in ("", "."))


def _listing(work: Workspace, folder: str) -> Result:
    prefix, tree = f"{folder}/" if folder else "", work.tree
    inside = (path.removeprefix(prefix).partition("/") for path in tree.entries if path.startswith(prefix))
    if not (names := sorted({name + slash for name, slash, _ in inside})):
        namesakes = [path for path in tree if path.rpartition("/")[2] == folder.rpartition("/")[2]][:5]
        similar = namesakes or get_close_matches(folder, list(islice(tree, 20_000)), 3, 0.8)
        return Result.error(f"There is no file {folder}." + (f" There is: {', '.join(similar)}" if similar else ""))
    if len(names) > MAX_NAMES:  # The end matters as much as the start, since numbered files are newest there.
        names[MAX_NAMES // 2 : -MAX_NAMES // 2] = [f"({len(names) - MAX_NAMES} more)"]
    return Result.saying(f"{prefix or './'} holds: {', '.join(names)}")


@Tool.of("read", "Shows lines of a file, or lists a folder.", fields("path", path=TEXT, start=NUMBER, end=NUMBER))
def READ(work: Workspace, /, path: str, start: int = 1, end: int | None = None, **_: Any) -> Result:
    note = work.notes.get(path.removeprefix(f"{NOTES}/")) if path.startswith(NOTES) else None
    path, first = _tidy(path) if note is None else path, max(start, 1)
    if path in work.attachments and (note := work.attached_text(path)) is None:
        return Result.error(f"{path} is not text, or has been deleted.")
    if note is None and path not in work.tree:
        return _listing(work, path)
    if note is None and work.is_hidden(path):
        return Result.error(f"The team does not let models see or change {path}.")
    lines = lines_of(work.tree, path) if note is None else split_lines(note)
    if lines is None or first > max(len(lines), 1):
        return Result.error(f"{path} is binary." if lines is None else f"{path} has only {len(lines)} lines.")
    last = max(first, min(end or first + MAX_LINES - 1, len(lines)))
    size = sum(map(len, lines[first - 1 : last]))
    while last >= first and size > MAX_CHARACTERS:
        size, last = size - len(lines[last - 1]), last - 1
    if last < first:
        return Result.saying(f"Line {first} of {path} begins:\n{work.masked(lines[first - 1])[:2000]}")
    text = work.masked(code_part(path, lines, first, last).text)
    if path in work.attachments:
        return Result((Part(text, "attachment", path, first, last),))
    return Result((Part(text, "code", path, first, last) if note is None else Part(text, "output"),))


def _grep_attachment(path: str, text: str, pattern: str) -> Result:
    """Plain text, since Python's own patterns have no time limit."""
    wanted = [words for words in pattern.lower().replace("\\", "").split("|") if words]
    rows = (row for row in enumerate(split_lines(text), 1) if any(words in row[1].lower() for words in wanted))
    shown = [f"  {number}: {line.strip()[:160]}" for number, line in islice(rows, MAX_MATCHES)]
    heading = f"The first matches in {path}. In an attachment, a pattern is plain text, with | between alternatives."
    return Result((Part("\n".join([heading, *(shown or ["  None."])]), "attachment", path),))


@Tool.of("grep", "Finds the lines that match a regular expression.", fields("pattern", pattern=TEXT, path=TEXT))
def GREP(work: Workspace, /, pattern: str, path: str = "", **_: Any) -> Result:
    tree, pattern = work.tree, one_line(pattern)[:500]
    if (attached := work.attached_text(_tidy(path))) is not None:
        return _grep_attachment(_tidy(path), attached, pattern)
    for syntax in ("--perl-regexp", "--fixed-strings"):
        arguments = ["grep", "-z", "-n", "-I", syntax, "-e", pattern, tree.sha, "--", *filter(None, [_tidy(path)])]
        if (found := run_git(tree.folder, *arguments, timeout=GREP_SECONDS, check=False)).returncode <= 1:
            break
    else:
        return Result.error(f"grep failed: {error_summary(found.stderr)}")
    rows = (
        row.removeprefix(f"{tree.sha}:").split("\0", 2) for row in found.stdout.decode(errors="replace").split("\n")
    )
    allowed = (row for row in rows if len(row) == 3 and row[0] in tree and not work.is_hidden(row[0]))
    matches = list(islice(allowed, MAX_MATCHES + 1))
    count = f"the first {MAX_MATCHES}; narrow it with a path" if len(matches) > MAX_MATCHES else len(matches)
    parts = [Part(f"Matches for {pattern}: {count}", "result")]
    for file, group in groupby(matches[:MAX_MATCHES], key=lambda match: match[0]):
        lines = mask(tree[file].decode(errors="replace"), file, work.ctx.known_secrets(tree)).split("\n")
        shown = (f"  {line}: {lines[int(line) - 1].strip()[:160]}" for _, line, _ in group)
        parts.append(Part("\n".join([file, *shown]), "output", derived_from=(file,)))
    return Result(tuple(parts))


@Tool.of("search", "Ranks files and definitions by topic, for when you know no name.", fields("query", query=TEXT))
def SEARCH(work: Workspace, /, query: str, **_: Any) -> Result:
    base = work.ctx.base
    found = search(
        base.repository, one_line(query), limit=2 * MAX_FILES, tree=work.tree, until=base.last_known_commit
    ).files
    files = [file for file in found if file.path in work.tree and not work.is_hidden(file.path)][:MAX_FILES]
    lines = [pointer(work.tree, file.path, file.excerpts, query) for file in files]
    return Result.saying("\n".join(lines) or "Nothing matches.", *(file.path for file in files))
