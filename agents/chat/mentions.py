"""Files that a message names with @: `@shop/cart.py`, `@cart.py:10-40` or `@"with a space.md"`."""

import heapq
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

MAX_MENTIONS = 12
MAX_COMPLETIONS = 8
MAX_PATH_LENGTH = 300

_MENTION = re.compile(r'(?<![A-Za-z0-9_.+/-])@(?:"([^"\n]+)"|((?:[^\s:"@]|(?<=[/@])@)+))(?::(\d{1,7})(?:-(\d{1,7}))?)?')
_FENCED = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)


@dataclass(frozen=True)
class Mention:
    path: str
    first: int = 1
    last: int | None = None


def _ends_a_path(text: str, end: int) -> bool:
    return text[end - 1].isascii() and not text[end].isascii()


def _file_meant(name: str, paths: Collection[str]) -> str | None:
    """A path may lack its first folders if that leaves no doubt, and may have the sentence's punctuation after it."""
    # Chinese and Japanese go on with no space.
    starts = (name[:end] for end in reversed(range(1, min(len(name), MAX_PATH_LENGTH))) if _ends_a_path(name, end))
    for bare in dict.fromkeys((name, name.rstrip(".,;!?)'`"), name.removesuffix("'s"), *starts)):
        if bare in paths:
            return bare
        ending = f"/{bare}"
        if len(found := [path for path in paths if path.endswith(ending)]) == 1:
            return found[0]
    return None


def find_mentions(text: str, paths: Collection[str]) -> list[Mention]:
    """What names no file, such as a decorator or a person, is passed over."""
    mentions = []
    for quoted, plain, first, last in list(dict.fromkeys(_MENTION.findall(_FENCED.sub("", text))))[: 2 * MAX_MENTIONS]:
        if path := _file_meant(quoted or plain, paths):
            lines = sorted(max(int(number), 1) for number in (first, last or first)) if first else []
            mentions.append(Mention(path, *lines))
    return list(dict.fromkeys(mentions))[:MAX_MENTIONS]


def _closeness(typed: str, path: str) -> int | None:
    """Lower is closer. At the furthest, the letters only come in the right order."""
    name = path.rpartition("/")[2]
    for rank, matches in enumerate((name.startswith(typed), path.startswith(typed), typed in name, typed in path)):
        if matches:
            return rank
    letters = iter(path)
    return 4 if all(letter in letters for letter in typed) else None


def complete_mention(typed: str, paths: Iterable[str], count: int = MAX_COMPLETIONS) -> list[str]:
    typed = typed.lower()
    ranked = ((rank, len(path), path) for path in paths if (rank := _closeness(typed, path.lower())) is not None)
    return [path for _, _, path in heapq.nsmallest(count, ranked)]
