"""Finds which file a SEARCH/REPLACE block is for, in the prose above it."""

import re

from gitops.edits.paths import has_known_suffix

_MAX_LINE_LENGTH = 400
_FENCE = re.compile(r"(?:```++|~~~++)(.*)")
_DECORATION = re.compile(r"\A(?:#+ |[-*>] |// |/\* |<!-- ?|--+ |==+ |\d+[.)] )*\**")
_LABEL = re.compile(r"\A(?:new |create |edit )?(?:file ?(?:name|path)?|path)\**:[* ]*", re.IGNORECASE)
_REMARK = re.compile(r" (?:\([\w ]+\)|-->|\*/|--+|==+)\Z")
_SUFFIX = re.compile(r"\w\.[A-Za-z]\w{0,9}\Z")
_SENTENCE = re.compile(
    r"[`*,;!?]|: |\. |(?:^| )(?:add|also|and|change[ds]?|create|edit|finally|fix|for|from|here|i|in|inside|is|it|modify"
    r"|next|now|of|see|that|the|then|this|to|updated?|we)(?: |\Z)",
    re.IGNORECASE,
)
_FOLDER_FIRST = re.compile(r"[\w.-]+/[\w/-]+ [^`*,;:]+\Z")
_MENTION = re.compile(r"`([^`]+)`|([\w./\\~@+-]+)")


def names_above(prose: list[str]) -> set[str]:
    """A name on a line of its own or in the fence's label; failing that, the files that the last sentence names."""
    sentence = None
    for line in filter(None, map(str.strip, reversed(prose))):
        if fence := _FENCE.fullmatch(line):
            if names := _mentions(fence[1]):
                return names
        elif (name := bare_name(line)) and (sentence is None or is_plainly_a_file(name)):
            return {name}
        elif sentence is None or not _mentions(sentence):
            sentence = line
    return _mentions(sentence or "")


def bare_name(line: str) -> str | None:
    """The name, if the line holds nothing else but markup."""
    line = line.strip()
    if len(line) > _MAX_LINE_LENGTH or _FENCE.fullmatch(line):
        return None
    name = _REMARK.sub("", _LABEL.sub("", _DECORATION.sub("", line)).rstrip(":*")).strip("*`\"': ")
    if name.startswith("<") or not re.search(r"\w\Z", name):
        return None
    if " " in name:
        return name if _SUFFIX.search(name) and (_FOLDER_FIRST.match(name) or not _SENTENCE.search(name)) else None
    if name.isalpha() and not name.endswith("file") and f"`{name}`" not in line:
        is_lead_in = line.rstrip("*").endswith(":") or _SENTENCE.search(name)
        return None if is_lead_in else name
    return name


def is_plainly_a_file(name: str) -> bool:
    """Tells `shop/cart.py` from `cart.total`."""
    name = name.rpartition(" ")[2]
    return (
        has_known_suffix(name)
        or name.endswith(("Makefile", "Dockerfile"))
        or bool("/" in name and _SUFFIX.search(name))
    )


def _mentions(sentence: str) -> set[str]:
    words = (quoted or word.rstrip(".") for quoted, word in _MENTION.findall(sentence[-_MAX_LINE_LENGTH:]))
    return {word for word in words if is_plainly_a_file(word) and not word.startswith(("self.", "this."))}
