"""Spots a comment such as "rest unchanged" standing where code should be.

The same words make honest comments, so the more of the old text is lost, the less it takes to be refused.
"""

import re
from collections import Counter
from collections.abc import Sequence
from enum import IntEnum

from gitops.edits.errors import EditRefused
from gitops.edits.paths import is_prose

_MAX_LENGTH = 200  # Also bounds the work of every pattern below.
_WORD = re.compile(r"[^\W_]+")
_DOTS = re.compile(r"\.\.\.|…")
_STRING = re.compile(r"""(?<!["\w])"(?!")[^"]*+"|(?<!['\w])'(?!')[^']*+'""")
_COMMENT = re.compile(
    r"""^(?: [\#;%'!]+ | \*+[ ] | //+ | --+ | :: | \.\.[ ] | @?rem\b | \"\"\" | \{[\#%-] | \{\{[!/*-]+ | \{/\*
           | <%[\#-]+ | @\* | \(\* | <\# | (?=[\[(<]?(?:\.\.\.|…)(?:[ ](?![ ])|\S.*(?:\.\.\.|…))) )
    | \s(?:\#|//|--)\s | /\*+ | <!--""",
    re.VERBOSE | re.IGNORECASE,
)
_BRACKETED = re.compile(r"[_*]?[\[(<][^\[\]()<>]+ [^\[\]()<>]+[\])>][_*]?")
_ONLY_DOTS = re.compile(r"[\[(]?(?:\.\.\.|…)[\])]?[,;]?|.*\{ ?(?:\.\.\.|…) ?\}[,;]?|(?:def|class) .*: \.\.\.")
_HOLLOW_CODE = re.compile(r"(?:pass|\.\.\.|.*[{:(\[>])?")

_THING = (
    "(?:body|case|class|code|column|component|config|configuration|content|definition|dependencies|document|entries"
    "|field|file|function|handler|html|implementation|import|item|job|key|line|logic|markup|member|method|module"
    "|option|prop|properties|route|rule|script|section|service|setting|step|style|target|template|test)(?:e?s)?"
)
_LEFT_OUT = (
    "(?:(?:is|are|remains?|stays?|left|kept) )*"
    "(?:unchanged|unmodified|untouched|omitted|elided|truncated|snipped|(?:the )?same(?: as (?:before|above))?"
    "|as (?:before|above|is|it was)|for brevity|not shown)"
)
_EARLIER = "(?:rest of|remainder of|existing|remaining|previous|original|unchanged)"
_LEAD = "(?:(?:keep|leave|the|all|your|and) )*"
# Comments that say nothing but "something was left out here".
_STOCK_PHRASE = re.compile(
    rf"{_LEAD}(?:{_EARLIER} (?:\w+ ){{0,3}}{_THING}|rest|everything else)(?: {_LEFT_OUT}| (?:goes |go )?here)*"
    rf"|{_LEAD}(?:(?:{_EARLIER}|other) (?:\w+ ){{1,4}}|(?:\w+ )?{_THING} )?{_LEFT_OUT}(?: {_LEFT_OUT})*"
    r"|no (?:other |further )?changes?(?: (?:here|below|above|needed))*|snip"
)
_HEADING_PHRASE = re.compile(rf"{_LEAD}(?:other|more|same|{_EARLIER}) (?:\w+ ){{0,3}}{_THING}(?: here)?")
_HINT = re.compile(rf"\b(?:{_EARLIER}|rest|other|same|more|omitted|brevity|as before|and so on|etc|truncated)\b")
_STRONG_HINT = re.compile(
    r"\b(?:unchanged|for brevity|(?:remains?|stays?) the same|same as before|rest of (?:the )?(?:code|file))\b"
)
_STUB_BODY = ("pass", "raise NotImplementedError")
_DECLARES_STUBS = re.compile(r"\bProtocol\b|@(?:\w++\.)?(?:abstractmethod|overload)")


class _Loss(IntEnum):
    NONE = 0
    SOME = 1  # An old line has no successor.
    NET = 2  # Fewer lines of substance remain than there were.


def refuse_placeholders(path: str, old: Sequence[str], new: Sequence[str]) -> None:
    before, after = _counted(old), _counted(new)
    added = after - before
    removed = [line for line in (before - after).elements() if not line.startswith(_STUB_BODY)]
    if is_prose(path) and not removed:
        return  # Documentation abridges its examples on purpose.
    for_dots = _loss_that_convicts_dots(path, new)
    suspects = {
        line: needed
        for line in added
        if len(line) <= _MAX_LENGTH and (needed := _loss_that_convicts(line, path, for_dots)) is not None
    }
    if not suspects:
        return
    substance = [line for line in added.elements() if line not in suspects or not _is_hollow(line)]
    loss = _loss(removed, substance)
    for line, needed in suspects.items():
        if loss >= needed:
            raise EditRefused(
                f"the new text has {line!r} in place of real content. Write out every line that should "
                "remain, or use smaller hunks that quote only what changes."
            )


def _loss_that_convicts(line: str, path: str, for_dots: _Loss | None) -> _Loss | None:
    """The least loss at which this line counts as a placeholder, or None if it never does."""
    line = _STRING.sub('""', line)
    if _ONLY_DOTS.fullmatch(line):
        return for_dots
    opener = _COMMENT.search(line)
    if line.endswith("{") or not (opener or _BRACKETED.fullmatch(line)):
        return None
    comment = line[opener.end() :] if opener else line
    words = " ".join(_WORD.findall(comment.lower()))
    dots = len(_DOTS.findall(comment))
    opens_with_dots = bool(_DOTS.match(comment.lstrip(" ([")))
    is_heading = bool(_HEADING_PHRASE.fullmatch(words))

    if is_heading and not dots and is_prose(path) and line.startswith(("#", "*")):
        return None
    if _STOCK_PHRASE.fullmatch(words):
        return _Loss.NONE if dots else _Loss.SOME
    if opens_with_dots and _HINT.search(words):
        return _Loss.NONE if dots > 1 else _Loss.SOME
    if (opens_with_dots and (dots > 1 or not words)) or (dots and is_heading):
        return _Loss.SOME
    if is_heading or opens_with_dots or _STRONG_HINT.search(words) or (dots and _HINT.match(words)):
        return _Loss.NET
    return None


def _loss_that_convicts_dots(path: str, new: Sequence[str]) -> _Loss | None:
    """In Python three dots are code, where they are a whole body."""
    if not path.endswith((".py", ".pyi")):
        return _Loss.SOME
    if path.endswith(".pyi") or any(map(_DECLARES_STUBS.search, new)):
        return None
    lines = ["", *filter(str.strip, new), ""]
    for above, line, below in zip(lines, lines[1:], lines[2:], strict=False):
        goes_on = below.startswith(line.partition(".")[0] or " ")
        if line.strip() == "..." and (goes_on or not above.rstrip().endswith((":", '"""'))):
            return _Loss.SOME
    return _Loss.NET


def _is_hollow(line: str) -> bool:
    """Whether the line has no code of its own, beyond an empty body."""
    opener = _COMMENT.search(line)
    return not opener or bool(_HOLLOW_CODE.fullmatch(line[: opener.start()].rstrip()))


def _loss(removed: list[str], added: list[str]) -> _Loss:
    if len(removed) > len(added):
        return _Loss.NET
    surviving = set(_WORD.findall("\n".join(added)))
    for line in removed:
        words = set(_WORD.findall(line))
        if len(words - surviving) > len(words & surviving):
            return _Loss.SOME
    return _Loss.NONE


def _counted(lines: Sequence[str]) -> Counter[str]:
    return Counter(filter(None, map(str.strip, lines)))
