"""A commit message in the style of the repository's own. The model suggests the words; the style is checked here."""

import re
import textwrap
from collections.abc import Sequence

from quad.core.text import one_line
from quad.security.masking import mask

WIDTH = 72

_CONVENTIONAL = re.compile(r"(feat|fix|chore|docs|refactor|test|perf|build|ci|style|revert)(\([^)]*\))?!?: ")
_KEYED = re.compile(r"(\[?)[A-Z][A-Z0-9]*(?:-\d+)+(\]?:? (?:- )?)")
_CONVENTIONAL_TYPES = {"bug": "fix", "story": "feat"}


def _lower_first(words: str) -> str:
    first = words.partition(" ")[0]
    return words[:1].lower() + words[1:] if first[1:] == first[1:].lower() else words


def _shorten(subject: str) -> str:
    if len(subject) <= WIDTH:
        return subject
    return (subject[:WIDTH].rpartition(" ")[0] or subject[: WIDTH - 1]) + "…"


def styled_subject(suggested: str, recent: Sequence[str], *, key: str = "", ticket_type: str = "") -> str:
    def is_usual(trait: Sequence[object]) -> bool:
        return 2 * sum(map(bool, trait)) > len(recent)

    subject = one_line(suggested.strip().partition("\n")[0])
    keyed = [found for found in map(_KEYED.match, recent) if found]
    if is_usual([_CONVENTIONAL.match(earlier) for earlier in recent]):
        if not _CONVENTIONAL.match(subject):
            subject = f"{_CONVENTIONAL_TYPES.get(ticket_type, 'chore')}: {_lower_first(subject)}"
    elif is_usual(keyed):
        if key and not _KEYED.match(subject):
            subject = f"{keyed[0][1]}{key}{keyed[0][2]}{subject}"
    elif len(recent) > 1 and is_usual([earlier[:1].islower() for earlier in recent]):
        subject = _lower_first(subject)
    full_stop = "." if is_usual([earlier.endswith(".") for earlier in recent]) else ""
    return _shorten(subject.rstrip(".") + full_stop)


def commit_message(subject: str, body: str, trailers: dict[str, str]) -> str:
    # A line of the model's that looks like a trailer must not pass for one of QUAD's, so the body is indented there.
    lines = mask(body).replace("**", "").strip().splitlines()
    wrapped = "\n".join(textwrap.fill(line, WIDTH, break_long_words=False, break_on_hyphens=False) for line in lines)
    body = re.sub(r"(?m)^(?=[\w-]+-by:|---)", " ", wrapped)
    signed = "\n".join(f"{name}: {one_line(value)}" for name, value in trailers.items() if value)
    return "\n\n".join(filter(None, (mask(subject), body, signed))) + "\n"
