"""A commit message in the style of the repository's own. The model suggests the words; the style is checked here."""

import functools
import re
import textwrap
from collections.abc import Sequence

from django.utils.text import Truncator

from gitops.mirrors.mirror import Commit, Mirror
from gitops.models import Repository
from quad.core.text import one_line
from quad.security.masking import mask

WIDTH = 72
RECENT = 20
MAX_BODY_LENGTH = 20_000

_CONVENTIONAL = re.compile(r"(feat|fix|chore|docs|refactor|test|perf|build|ci|style|revert)(\([^)]*\))?!?: ")
_KEYED = re.compile(r"(\[?)[A-Z][A-Z0-9]*(?:-\d+)+(\]?:? (?:- )?)")
_CONVENTIONAL_TYPES = {"bug": "fix", "story": "feat"}
_SIGN_OFF = re.compile(r"^Signed-off-by: ", re.MULTILINE | re.IGNORECASE)
_TRAILER = re.compile(r"[\w-]+: .")
# A line that would pass for one of QUAD's trailers, or end the message for git am, is indented.
_RESERVED = re.compile(r"^(?=(?:(?:approved|requested|generated|signed-off)-by|ticket)\s*:|---)", re.M | re.I)
_ANY_CREDIT = re.compile(r"^(?=[\w-]+-by:)", re.MULTILINE | re.IGNORECASE)


@functools.lru_cache(maxsize=256)
def recent_commits(repository: Repository, commit: str) -> list[Commit]:
    return Mirror(repository).log(commit, RECENT)


def is_signed_off(message: str) -> bool:
    return bool(_SIGN_OFF.search(message))


def uses_sign_off(repository: Repository, commit: str) -> bool:
    """Whether most of the recent commits up to this one have a Signed-off-by trailer."""
    recent = recent_commits(repository, commit)
    return 2 * sum(is_signed_off(earlier.message) for earlier in recent) > len(recent)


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


def plain_body(explanation: str) -> str:
    """A model's Markdown as a commit's body. It can credit nobody."""
    lines = mask(explanation).replace("**", "").strip().splitlines()
    wrapped = "\n".join(textwrap.fill(line, WIDTH, break_long_words=False, break_on_hyphens=False) for line in lines)
    return Truncator(_ANY_CREDIT.sub(" ", wrapped)).chars(MAX_BODY_LENGTH)


def commit_message(subject: str, body: str, trailers: dict[str, str], *, as_typed: bool = False) -> str:
    """A body that a person typed keeps its lines, and trailers at its end, such as Co-authored-by, join QUAD's."""
    body = _RESERVED.sub(" ", re.sub(r"\r\n?", "\n", mask(body)).strip() if as_typed else plain_body(body))
    signed = "\n".join(f"{name}: {one_line(value)}" for name, value in trailers.items() if value)
    if as_typed and all(map(_TRAILER.match, body.rpartition("\n\n")[2].split("\n"))):
        body, signed = f"{body}\n{signed}", ""
    return "\n\n".join(filter(None, (mask(one_line(subject)), body, signed))) + "\n"
