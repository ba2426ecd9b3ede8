"""Finds the commits, files and hunks in a patch.

`git apply` skips whatever it does not understand, such as the lines past a miscounted hunk. So it is given only what
has been read here, and anything that it would skip or cut short is refused.
"""

import re
import textwrap
from collections import deque
from dataclasses import dataclass, field
from email import policy
from email.parser import HeaderParser

from quad.core.errors import InvalidInput

EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
MAX_CONTEXT_LINES = 3
USE_GIT = "Send the output of `git diff --binary` or `git format-patch --stdout`, whole and unedited."

_FILE = "diff --git "
_HEADER = re.compile(r"(index|(?:old|new|(?:new|deleted) file) mode|(?:copy|rename) (?:from|to)|\w*similarity) (.+)")
_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d{1,9}(?:,(\d{1,9}))? @@")
_BINARY_LINE = re.compile(r"(?:literal|delta) \d+|[A-Za-z][!-~]{5,65}")
_MAIL = re.compile(r"From [0-9a-f]{40} ")
_LOG_ENTRY = re.compile(r"commit [0-9a-f]{40}\b")
_BASE = re.compile(r"base-commit: ([0-9a-f]{40})")
_FENCES = ("```", "~~~")
_SEPARATORS = ("--", "-- ", "---")  # Before a mail's signature, and in Markdown.
_UNSUPPORTED = {
    r"diff --(?:cc|combined) ": "is the combined diff of a merge. Diff against one parent instead.",
    r"\x1b\[[\d;]*mdiff ": "has colour codes. Make it with `--no-color`.",
    r"@@": f"has a hunk with no line numbers, or with no file named above it. {USE_GIT}",
    r"Binary files .* differ$|Only in .*: ": f"names a file whose content it leaves out. {USE_GIT}",
    r"Submodule .* [0-9a-f]{7,}\.\.": "moves a submodule. Push that with git instead.",
}


class PatchRefused(InvalidInput):
    code = "patch_refused"


@dataclass
class Hunk:
    start: int  # The first old line, counted from 1.
    old: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)
    has_context: bool = False


@dataclass
class FilePatch:
    lines: list[str] = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)  # Also the names after "---" and "+++".
    hunks: list[Hunk] = field(default_factory=list)
    is_binary: bool = False

    @property
    def text(self) -> str:
        return "".join(f"{line}\n" for line in self.lines)

    @property
    def is_new(self) -> bool:
        return "new file mode" in self.headers or self.headers.get("---") == "/dev/null"

    @property
    def blobs(self) -> tuple[str, str]:
        """The abbreviated ids before and after, where the patch gives them."""
        old, _, new = self.headers.get("index", "").partition(" ")[0].partition("..")
        return old, new

    @property
    def is_deleted_unseen(self) -> bool:
        """Git leaves a deleted file's content out if it is binary, or with `--irreversible-delete`."""
        return "deleted file mode" in self.headers and not (self.hunks or self.is_binary)

    @property
    def has_prefix(self) -> bool:
        """Whether the paths begin with a folder such as a/ or b/, which is not in the repository."""
        if self.lines[0].startswith(_FILE):
            names = self.lines[0].removeprefix(_FILE)
            source = self.headers.get("rename from") or self.headers.get("copy from")
            half = len(names) // 2
            return not (names.startswith(f"{source} ") if source else names[:half] == names[half + 1 :])
        paths = [name.lstrip('"') for name in (self.headers["---"], self.headers["+++"]) if name != "/dev/null"]
        folders = {path.partition("/")[0] for path in paths if "/" in path}
        return len(folders) == 2 or folders in ({"a"}, {"b"})


@dataclass
class Commit:
    subject: str = ""
    body: str = ""
    files: list[FilePatch] = field(default_factory=list)


@dataclass(frozen=True)
class Patch:
    commits: list[Commit]  # A plain diff is one commit with no message.
    base_commit: str  # As `git format-patch --base` records it.


class _Lines:
    def __init__(self, text: str) -> None:
        lines = text.removeprefix("\ufeff").removesuffix("\n").split("\n")
        # Git ends its own lines with a bare line feed, so a carriage return there was added to every line on the way.
        if next((line for line in lines if line.startswith((_FILE, "@@ -"))), "").endswith("\r"):
            lines = [line.removesuffix("\r") for line in lines]
        self._rest, self._count = deque(lines), len(lines)

    def __bool__(self) -> bool:
        return bool(self._rest)

    @property
    def next(self) -> str:
        return self._rest[0] if self._rest else ""

    @property
    def starts_a_file(self) -> bool:
        is_named = self.next.startswith("--- ") and len(self._rest) > 1 and self._rest[1].startswith("+++ ")
        return is_named or self.next.startswith(_FILE)

    def take(self) -> str:
        return self._rest.popleft()

    def skip_blank(self) -> None:
        while self and not self.next.strip():
            self.take()

    def refusal(self, fault: str) -> PatchRefused:
        return PatchRefused(f"At line {min(self._count - len(self._rest) + 1, self._count)}, the patch {fault}")


def _read_hunk(lines: _Lines, file: FilePatch, header: re.Match[str]) -> None:
    hunk, old_count, new_count = Hunk(int(header[1])), int(header[2] or 1), int(header[3] or 1)
    file.lines.append(lines.take())
    while True:
        old_left, new_left = old_count - len(hunk.old), new_count - len(hunk.new)
        if lines.next.startswith("\\ "):  # No newline at end of file.
            file.lines.append(lines.take())
            continue
        if not (old_left or new_left):
            break
        # Trimming the text takes blank lines off its end. Git still checks that the file has them.
        is_trimmed = (not lines or lines.next.startswith(_FENCES)) and old_left == new_left <= MAX_CONTEXT_LINES
        line = " " if is_trimmed else lines.next or " "
        is_old, is_new = line[0] in " -", line[0] in " +"
        if not (lines or is_trimmed) or not (is_old or is_new) or is_old > old_left or is_new > new_left:
            raise lines.refusal(f"is cut off, or a hunk has other lines than `{header[0]}` counts. {USE_GIT}")
        hunk.old += [line[1:]] * is_old
        hunk.new += [line[1:]] * is_new
        hunk.has_context |= is_old and is_new
        file.lines.append(line)
        if not is_trimmed:
            lines.take()
    file.hunks.append(hunk)
    lines.skip_blank()
    if lines.next.startswith(("+", "-", " ")) and not lines.starts_a_file and lines.next not in _SEPARATORS:
        raise lines.refusal(f"has more lines than `{header[0]}` counts. {USE_GIT}")


def _read_binary(lines: _Lines, file: FilePatch) -> None:
    file.is_binary = True
    file.lines.append(lines.take())
    while lines.next.startswith(("literal ", "delta ")):
        while _BINARY_LINE.fullmatch(lines.next):
            file.lines.append(lines.take())
        file.lines.append("")
        lines.skip_blank()


def _needs_no_content(file: FilePatch) -> bool:
    """A file that is only deleted, moved, given a mode or created empty."""
    is_empty = all(not blob.strip("0") or EMPTY_BLOB.startswith(blob) for blob in file.blobs)
    return file.is_deleted_unseen or (bool(file.headers) and "---" not in file.headers and is_empty)


def _read_file(lines: _Lines) -> FilePatch:
    file = FilePatch()
    if lines.next.startswith(_FILE):
        file.lines.append(lines.take())
        while header := _HEADER.fullmatch(lines.next):
            file.headers[header[1]] = header[2]
            file.lines.append(lines.take())
    if lines.next == "GIT binary patch":
        _read_binary(lines, file)
    elif lines.next.startswith("Binary files "):
        if not file.is_deleted_unseen:
            raise lines.refusal("leaves out the content of a binary file. Make it with `git diff --binary`.")
        lines.take()
    elif lines.starts_a_file and not lines.next.startswith(_FILE):
        for marker in ("---", "+++"):
            file.headers[marker] = lines.next[4:].partition("\t")[0]
            file.lines.append(lines.take())
        while header := _HUNK.match(lines.next):
            _read_hunk(lines, file, header)
    if not (file.hunks or file.is_binary or _needs_no_content(file)):
        raise lines.refusal(f"should go on with a hunk, such as `@@ -1,3 +1,4 @@`. {USE_GIT}")
    return file


def _read_mail(lines: _Lines) -> Commit:
    lines.take()
    text = []
    while lines and lines.next != "---" and not lines.next.startswith(_FILE) and not _MAIL.match(lines.next):
        text.append(lines.take())
    headers, _, body = "\n".join(text).partition("\n\n")
    subject = str(HeaderParser(policy=policy.default).parsestr(headers).get("Subject", ""))
    return Commit(re.sub(r"^\[[^\]]*PATCH[^\]]*\] *", "", subject), body.strip())


def _read_log_entry(lines: _Lines) -> Commit:
    while lines.next:
        lines.take()
    text = []
    while lines and (not lines.next or lines.next.startswith("    ")):
        text.append(lines.take())
    subject, _, body = textwrap.dedent("\n".join(text)).strip().partition("\n")
    return Commit(subject, body.strip())


def read_patch(text: str) -> Patch:
    """What stands around the diffs, such as a Markdown fence or a mail's statistics, is passed over."""
    lines, commits, base_commit = _Lines(text), [Commit()], ""
    while lines:
        if lines.starts_a_file:
            commits[-1].files.append(_read_file(lines))
        elif _MAIL.match(lines.next):
            commits.append(_read_mail(lines))
        elif _LOG_ENTRY.match(lines.next):
            commits.append(_read_log_entry(lines))
        elif fault := next((fault for start, fault in _UNSUPPORTED.items() if re.match(start, lines.next)), ""):
            raise lines.refusal(fault)
        elif base := _BASE.fullmatch(lines.take()):
            base_commit = base[1]
    if not (commits := [commit for commit in commits if commit.files]):
        raise PatchRefused(f"The patch holds no diff. {USE_GIT} New files need `git add -N` first.")
    return Patch(commits, base_commit)
