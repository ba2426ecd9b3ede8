"""Finds which file a SEARCH/REPLACE block is for, in the prose above it."""

import re

from gitops.edits.paths import has_known_suffix

_LONGEST_LINE = 400
_FENCE = re.compile(r"(?:```++|~~~++)(.*)")
_DECORATION = re.compile(r"(?:#+ |[-*>] |// ?|/\* |<!-- ?|--+ |==+ |\d+[.)] )*")
_LABEL = re.compile(r"(?:new |create |edit )?(?:file ?(?:name|path)?|path)\**:[* ]*", re.IGNORECASE)
_REMARK = re.compile(r" (?:\([\w ]+\)|-->|\*/|--+|==+)\Z")
_SUFFIX = re.compile(r"\w\.[A-Za-z]\w{0,9}\Z")
_SENTENCE = re.compile(
    r"[`*,;!?]|: |\. |(?:^| )(?:add|also|and|change|changes|create|edit|finally|fix|for|here|in|inside|modify|next|now"
    r"|of|the|then|to|update|updated) ",
    re.IGNORECASE,
)
_MENTION = re.compile(r"`([^`]+)`|([\w./\\~@+-]+)")


def name_above(prose: list[str]) -> str | None:
    """A name on a line of its own or in the fence's label; failing that, the one file that the last sentence names."""
    lines = [line for line in map(str.strip, prose) if line]
    sentence = None
    for line in reversed(lines):
        if fence := _FENCE.fullmatch(line):
            if len(names := _mentions(fence[1])) == 1:
                return names.pop()
        elif (name := bare_name(line)) and (sentence is None or is_plainly_a_file(name)):
            return name
        elif sentence is None:
            sentence = line
    names = _mentions(sentence or "")
    return names.pop() if len(names) == 1 else None


def bare_name(line: str) -> str | None:
    """The name, if the line holds nothing else but markup."""
    if len(line) > _LONGEST_LINE:
        return None
    name = line.strip()
    for prefix in (_DECORATION, re.compile(r"\**"), _LABEL):
        if found := prefix.match(name):
            name = name[found.end() :]
    name = _REMARK.sub("", name.rstrip(":*")).strip("*`\"': ")
    if " " in name:
        return name if _SUFFIX.search(name) and not _SENTENCE.search(name) else None
    if not re.search(r"\w\Z", name) or name.startswith("<") or line.lstrip().startswith(("```", "~~~")):
        return None
    is_lead_in = line.rstrip("* ").endswith(":") and name.isalpha() and not name.endswith("file")
    return None if is_lead_in and "`" not in line and not _LABEL.search(line) else name


def is_plainly_a_file(name: str) -> bool:
    """Tells `shop/cart.py` from `cart.total`."""
    name = name.rpartition(" ")[2]
    return (
        has_known_suffix(name)
        or name.endswith(("Makefile", "Dockerfile"))
        or bool("/" in name and _SUFFIX.search(name))
    )


def _mentions(sentence: str) -> set[str]:
    words = (quoted or word.rstrip(".") for quoted, word in _MENTION.findall(sentence[-_LONGEST_LINE:]))
    return set(filter(is_plainly_a_file, words))
