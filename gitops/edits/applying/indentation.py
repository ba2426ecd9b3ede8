"""Carries a hunk's new lines over to the indentation that its old lines really have."""

from collections.abc import Callable, Iterable, Sequence
from math import gcd

from gitops.edits.text import indent_of

Pairs = list[tuple[str, str]]  # Each quoted line's indent, with the real one.
Shift = Callable[[str], str | None]

_OPENS_BLOCK = (":", "{", "(", "[", ">", " do", " then")


def is_shifted(old: Sequence[str], real: Sequence[str]) -> bool:
    """Whether the quoted lines have the real ones' shape, at whatever depth."""
    pairs = _pairs(old, real)
    return not pairs or bool(_between_tabs_and_spaces(pairs, []) or _uniform(pairs)) or _is_first_line_trimmed(pairs)


def reindent(old: Sequence[str], real: Sequence[str], new: Sequence[str]) -> list[str] | None:
    """`new`, shifted as `old` must be to become `real`; None unless one shift plainly explains every line."""
    pairs = _pairs(old, real)
    if all(quoted == actual for quoted, actual in pairs):
        return list(new)
    if _is_first_line_trimmed(pairs) and new and new[0] == new[0].lstrip() != "":
        return [pairs[0][1] + new[0], *new[1:]] if all(_indents(new[1:])) else None
    shift = _between_tabs_and_spaces(pairs, _indents(new)) or _uniform(pairs)
    if not shift or _may_be_placed_already(pairs, new):
        return None
    shifted = []
    for line in new:
        written = indent_of(line)
        indent = shift(written) if line.strip() else written
        if indent is None or (_is_mixed(indent) and not _is_mixed(written) and not _is_mixed(pairs[0][1])):
            return None
        shifted.append(indent + line.removeprefix(written))
    return shifted


def _is_first_line_trimmed(pairs: Pairs) -> bool:
    """A string often starts at its first word, while the lines after it keep their indents."""
    (quoted, actual), *rest = pairs
    return not quoted and bool(actual and rest) and all(one == other != "" for one, other in rest)


def _uniform(pairs: Pairs) -> Shift | None:
    quoted, actual = pairs[0]
    gained, lost = actual.removesuffix(quoted), quoted.removesuffix(actual)
    if all(gained + quoted == actual for quoted, actual in pairs):
        return lambda indent: gained + indent
    if all(quoted == lost + actual for quoted, actual in pairs):
        return lambda indent: indent.removeprefix(lost) if indent.startswith(lost) else None
    return None


def _between_tabs_and_spaces(pairs: Pairs, new: list[str]) -> Shift | None:
    written = [quoted for quoted, _ in pairs] + new
    reply_uses, file_uses = set("".join(written)), set("".join(actual for _, actual in pairs))
    if (reply_uses, file_uses) == ({"\t"}, {" "}):
        for width in (4, 2, 8, 3):
            if all(quoted.expandtabs(width) == actual for quoted, actual in pairs):
                return lambda indent: indent.expandtabs(width)
    if (reply_uses, file_uses) == ({" "}, {"\t"}):
        step = gcd(*map(len, written))
        for width in (width for width in (8, 4, 2, 3) if step % width == 0):
            levels = {len(actual) - len(quoted) // width for quoted, actual in pairs}
            if len(levels) == 1 and (width < 8 or levels == {0}):
                return _to_tabs(width, levels.pop())
    return None


def _to_tabs(width: int, extra: int) -> Shift:
    return lambda indent: "\t" * depth if (depth := len(indent) // width + extra) >= 0 else None


def _may_be_placed_already(pairs: Pairs, new: Sequence[str]) -> bool:
    """Whether only the old text, or only each side's first line, may have lost its indent."""
    lines = [line for line in new if line.strip()]
    if not lines:
        return False
    quoted, actual = pairs[0]
    if indent_of(lines[0]) != quoted:
        return indent_of(lines[0]) == actual or len(pairs) == 1
    if quoted or len(pairs) > 1 or len(lines) == 1:
        return False
    rest = _indents(lines[1:])
    nests_once = lines[0].rstrip().endswith(_OPENS_BLOCK) and rest[0] == actual
    return all(indent.startswith(actual) for indent in rest) and not nests_once


def _is_mixed(indent: str) -> bool:
    return " " in indent and "\t" in indent


def _pairs(old: Sequence[str], real: Sequence[str]) -> Pairs:
    return list(zip(_indents(old), _indents(real), strict=False))


def _indents(lines: Iterable[str]) -> list[str]:
    return [indent_of(line) for line in lines if line.strip()]
