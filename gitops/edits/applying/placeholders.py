"""Spots a comment such as "rest unchanged" standing where code should be."""

import re
from collections import Counter
from collections.abc import Sequence

from gitops.edits.errors import EditRefused, excerpt
from gitops.edits.paths import is_prose

_LONGEST = 200
_STRING = re.compile(r"""(?<!["\w])"(?!")[^"]*+"|(?<!['\w])'(?!')[^']*+'""")
_COMMENT = re.compile(
    r"""^(?:[#;%'!*]+|//+|--+|::|\.\. |@?rem\b|dnl\b|\"\"\"|\{[#%-]|\{\{[!/*-]+|<%[#-]+|@\*|\(\*|<\#|[\[(<](?=\.\.\.|…)|(?=\.\.\.|…))
    | \s(?:\#|//|--)\s | /\*+ | <!--""",
    re.VERBOSE | re.IGNORECASE,
)
_BRACKETED = re.compile(r"[_*]?[\[(<][^\[\]()<>]+ [^\[\]()<>]+[\])>][_*]?")
_DOTS = re.compile(r"\.\.\.|…")
_ONLY_DOTS = re.compile(r"[\[(]?(?:\.\.\.|…)[\])]?[,;]?|.*\{ ?(?:\.\.\.|…) ?\}[,;]?")
_THING = (
    r"(?:code|content|file|function|method|class|implementation|logic|body|import|field|line|test|config|configuration"
    r"|setting|member|route|rule|style|component|module|section|document|step|case|handler|propertie|prop|entrie|item"
    r"|markup|html|key|option|definition|script|template|column|job|target|service|dependencie|stuff)(?:e?s)?"
)
_SAME = (
    r"(?:unchanged|unmodified|untouched|omitted|elided|truncated|snipped|(?:the )?same(?: as (?:before|above))?"
    r"|as (?:before|above|is|it was)|(?:goes? )?here|for brevity|not shown|continues?)"
)
_EARLIER = r"(?:rest of|remainder of|existing|remaining|previous|original|other|unchanged|same)"
_LINK = r"(?:(?:is|are|remains?|stays?|left|kept) )*"
# A comment that says nothing but "something was left out here".
_STOCK_PHRASE = re.compile(
    rf"(?:(?:keep|leave|the|all|your|and) )*(?:{_EARLIER} (?:\w+ ){{0,3}}{_THING}|(?:the )?rest|everything else)(?: {_LINK}{_SAME})*"
    rf"|(?:{_EARLIER} (?:\w+ ){{1,4}}|(?:\w+ )?{_THING} )?{_LINK}(?!here|continue){_SAME}(?: {_SAME})*"
    r"|no (?:other |further )?changes?(?: (?:here|below|above|needed))*|snip"
)
_HINT = re.compile(rf"\b(?:{_EARLIER}|rest|unmodified|omitted|elided|brevity|as before|and so on|etc|snip|truncated)\b")
_STRONG_HINT = re.compile(
    r"\b(?:unchanged|for brevity|(?:remains?|stays?) the same|same as before|rest of the (?:code|file))\b"
)
_STUB_BODY = ("pass", "raise NotImplementedError")
_DECLARES_STUBS = re.compile(r"\bProtocol\b|@(?:\w+\.)?(?:abstractmethod|overload)")


def refuse_placeholders(path: str, old: Sequence[str], new: Sequence[str]) -> None:
    """The more of the old text is lost, the less a line must look like a placeholder to be taken for one."""
    before, after = _counted(old), _counted(new)
    added = after - before
    removed = sum(count for line, count in (before - after).items() if not line.startswith(_STUB_BODY))
    if is_prose(path) and not removed:
        return  # Documentation abridges its examples on purpose.
    shrinks = removed >= added.total()
    stubs = path.endswith(".pyi") or any(map(_DECLARES_STUBS.search, new))
    for line in added:
        if len(line) > _LONGEST or (stubs and line == "..."):
            continue
        if _is_placeholder(line, removes=removed > 0, shrinks=shrinks):
            raise EditRefused(
                f"the new text has {excerpt(line)!r} in place of real content. Write out every line that should "
                "remain, or use smaller hunks that quote only what changes."
            )


def _is_placeholder(line: str, *, removes: bool, shrinks: bool) -> bool:
    line = _STRING.sub('""', line)
    if _ONLY_DOTS.fullmatch(line):
        return shrinks
    opener = _COMMENT.search(line)
    if not opener and not _BRACKETED.fullmatch(line):
        return False
    comment = line[opener.end() :] if opener else line
    words = " ".join(re.findall(r"[^\W_]+", comment.lower()))
    has_dots = bool(_DOTS.search(comment))
    if not words:
        return has_dots and removes
    if _STOCK_PHRASE.fullmatch(words):
        return has_dots or removes
    if _DOTS.match(comment.lstrip(" ([")) and _HINT.search(words):
        return removes or len(_DOTS.findall(comment)) > 1
    return shrinks and bool(
        _STRONG_HINT.search(words) or (has_dots and _HINT.search(words)) or len(_DOTS.findall(comment)) > 1
    )


def _counted(lines: Sequence[str]) -> Counter[str]:
    return Counter(filter(None, map(str.strip, lines)))
