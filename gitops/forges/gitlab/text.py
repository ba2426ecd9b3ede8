"""GitLab runs a line such as /merge or /close in a comment or a description, as whoever posted it."""

import re

_JOINER = "\u2060"  # It has no width.
_QUICK_ACTION = re.compile(rf"^([^\S\n]*)(?={_JOINER}*/\w+(?:\s|$))", re.MULTILINE)
_DEFUSED = re.compile(rf"^([^\S\n]*){_JOINER}(?={_JOINER}*/\w+(?:\s|$))", re.MULTILINE)


def defused(text: str) -> str:
    """In code blocks too, since GitLab's versions differ on where one ends. It drops each CR before it looks."""
    return _QUICK_ACTION.sub(rf"\1{_JOINER}", re.sub(r"\r\n?", "\n", text))


def restored(text: str) -> str:
    """As it was before `defused`, so that QUAD recognizes its own words."""
    return _DEFUSED.sub(r"\1", text)
