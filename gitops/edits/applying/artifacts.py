"""Artifacts in a model's code: line numbers, doubled escapes, fences, lost tabs."""

import re
from collections.abc import Sequence
from itertools import pairwise

from gitops.edits.errors import EditRefused
from gitops.edits.paths import has_known_suffix, is_code, is_prose

_GUTTER = re.compile(r" {0,8}(?P<number>[0-9]{1,9})(?P<bar> {0,3}[|\u2502] ?|:(?: |$)|\u2192|\t)")
_ESCAPE = re.compile(r'\\([nrt"\\])')
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "\\": "\\"}
# Strings, regular expressions and comments, where a backslash-n is ordinary. Each may run to the line's end.
_LITERAL = re.compile(
    r""" "(?>[^"\\]|\\.)*+"? | '(?>[^'\\]|\\.)*+'? | `[^`]*+`?
    | (?:\#|//|/\*).* | /(?![ ])(?>[^/\\]|\\.)*+/? | \\[^n]""",
    re.VERBOSE,
)
_BARE_QUOTE = re.compile(r"""(?<!\\)["'`#/]""")
_TEX = (".tex", ".sty", ".cls", ".bib")
_TABS_MATTER = ("Makefile", "makefile", ".mk", ".py")
_BREAK = re.compile(r"\\n(?! \S)")
_BREAK_AND_INDENT = re.compile(r"\\n {2}")


def without_gutter(lines: Sequence[str]) -> tuple[list[str], list[int]] | None:
    """The lines and their numbers, if every line starts with one."""
    gutters = [gutter for line in lines if (gutter := _GUTTER.match(line))]
    if not lines or len(gutters) < len(lines):
        return None
    return [gutter.string[gutter.end() :] for gutter in gutters], [int(gutter["number"]) for gutter in gutters]


def has_gutter(line: str) -> bool:
    return bool(_GUTTER.match(line))


def unescaped(lines: Sequence[str]) -> list[str] | None:
    """A single line with one level of escaping undone, unless that would break a string literal in two."""
    if len(lines) > 1:
        return None
    text = _ESCAPE.sub(lambda escape: _ESCAPED[escape[1]], "".join(lines)).replace("\r\n", "\n")
    result = text.removesuffix("\n").split("\n") if text else []
    if len(result) > 1 and any(line.replace('"""', "").count('"') % 2 or line.count("'") % 2 for line in result):
        return None
    return result


def refuse_artifacts(path: str, old: Sequence[str], new: Sequence[str], *, start: int, around: Sequence[str]) -> None:
    """Refuses new lines that bear marks which the file's lines, at and `around` the hunk, do not."""
    if _is_numbered(path, old, new, start) and not any(map(has_gutter, around)):
        raise EditRefused("the new text starts its lines with line numbers. Send the code without them.")
    if len(new) == 1 and _has_escaped_spacing(path, old, new[0]):
        raise EditRefused(
            "the new text has a literal backslash-n or backslash-t outside any string. Escape it only once."
        )
    if len(new) == 1 and is_code(path) and _has_escaped_quotes(around, new[0]):
        raise EditRefused("the new text has a backslash before every quote. Escape it only once.")
    if _is_fenced(path, new) and not any("```" in line for line in around):
        raise EditRefused("the new text is wrapped in a Markdown fence. Send the code without it.")
    if path.endswith(_TABS_MATTER) and _has_spaces_for_tabs(around, new):
        raise EditRefused("the file indents with tabs here, and the new text with spaces. Use tabs.")
    for char in "\0\b":
        if any(char in line for line in new) and not any(char in line for line in old):
            raise EditRefused(f"the new text holds the control character {char!r}. In JSON, double each backslash.")


def _is_numbered(path: str, old: Sequence[str], new: Sequence[str], start: int) -> bool:
    gutters = [gutter for line in new if (gutter := _GUTTER.match(line))]
    if not gutters:
        return False
    # A colon or a tab after a number is common in real data, so it takes more evidence than a bar.
    barred = all(gutter["bar"].strip(": \t") for gutter in gutters)
    repeats_old = not set(filter(str.strip, old)).isdisjoint(gutter.string[gutter.end() :] for gutter in gutters)
    numbers = [int(gutter["number"]) for gutter in gutters]
    if numbers == list(range(start + 1, start + 1 + len(new))):
        return is_code(path) or repeats_old or (barred and bool(old))
    counts_up = len(new) > 1 and numbers == list(range(numbers[0], numbers[0] + len(new)))
    return barred and (repeats_old or (counts_up and is_code(path)))


def _has_escaped_spacing(path: str, old: Sequence[str], line: str) -> bool:
    if is_code(path) and line.startswith("\\t") and any(known.startswith("\t") for known in old):
        return True
    if "\\n" not in line or path.endswith(_TEX) or any("\\n" in _LITERAL.sub("", known) for known in old):
        return False
    first, *_, last = pieces = line.split("\\n")
    if any(known.strip() and known in (first, last) for known in old) or (not old and len(pieces) > 2 and not last):
        return True
    bare = _LITERAL.sub("", line)
    as_many_lines_as_before = bool(first.strip()) and 1 < len(old) <= bare.count("\\n") + 1
    return as_many_lines_as_before or bool((_BREAK if is_code(path) else _BREAK_AND_INDENT).search(bare))


def _has_escaped_quotes(around: Sequence[str], line: str) -> bool:
    return line.count('\\"') > 1 and not _BARE_QUOTE.search(line) and not any('\\"' in known for known in around)


def _is_fenced(path: str, new: Sequence[str]) -> bool:
    return has_known_suffix(path) and not is_prose(path) and len(new) > 2 and new[0][:3] == new[-1] == "```"


def _has_spaces_for_tabs(around: Sequence[str], new: Sequence[str]) -> bool:
    if {line[0] for line in around if line.strip()} & {" ", "\t"} != {"\t"}:
        return False
    known = {line.strip() for line in around}  # Converting the lines that are there is an edit like any other.
    return any(
        line.startswith("  ") and line.strip() not in known and not above.endswith(("\\", ",", "("))
        for above, line in pairwise(["", *new])
    )
