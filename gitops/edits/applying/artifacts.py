"""Marks that passing through a model leaves on code: a viewer's line numbers, and escapes applied twice."""

import re
from collections.abc import Sequence

from gitops.edits.errors import EditRefused
from gitops.edits.paths import is_code

_GUTTER = re.compile(r" {0,8}(?P<number>[0-9]{1,9})(?P<bar> {0,3}[|\u2502] ?|:(?: |$)|\u2192|\t)")
_ESCAPE = re.compile(r'\\([nrt"\\])')
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "\\": "\\"}
# Strings, regular expressions and comments, where a backslash-n is ordinary. Each may run to the line's end.
_LITERAL = re.compile(
    r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?|`[^`]*+`?|(?:#|//|/\*).*|/(?! )(?:[^/\\]|\\.)*+/?|\\[^n]"""
)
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
    """Refuses new lines that bear marks which the old lines, and those around them, do not."""
    if _is_numbered(path, old, new, start) and not any(map(has_gutter, around)):
        raise EditRefused("the new text starts its lines with line numbers. Send the code without them.")
    if len(new) == 1 and _is_escaped_twice(path, old, new[0]):
        raise EditRefused("the new text has a literal backslash-n where a line break belongs. Escape it only once.")
    for char in "\0\b":
        if any(char in line for line in new) and not any(char in line for line in old):
            raise EditRefused(f"the new text holds the control character {char!r}. In JSON, double each backslash.")


def _is_numbered(path: str, old: Sequence[str], new: Sequence[str], start: int) -> bool:
    stripped = without_gutter(new)
    if not stripped:
        return False
    lines, numbers = stripped
    if numbers != list(range(start + 1, start + 1 + len(new))):
        return False
    repeats_old = not set(old).isdisjoint(filter(str.strip, lines))
    return is_code(path) or repeats_old or (bool(old) and not new[0].lstrip(" 0123456789").startswith((":", "\t")))


def _is_escaped_twice(path: str, old: Sequence[str], line: str) -> bool:
    if "\\n" not in line or any("\\n" in _LITERAL.sub("", known) for known in old):
        return False
    pieces = line.split("\\n")
    if any(known.strip() and known in (pieces[0], pieces[-1]) for known in old):
        return True
    if not old and len(pieces) > 2 and not pieces[-1]:
        return True
    bare = _LITERAL.sub("", line)
    return bool((_BREAK if is_code(path) else _BREAK_AND_INDENT).search(bare)) or (len(old) > 1 and "\\n" in bare)
