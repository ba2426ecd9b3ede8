"""Files that a message names with @: `@shop/cart.py`, `@cart.py:10-40` or `@"with a space.md"`."""

import heapq
import posixpath
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice

from indexing.languages import language_for

MAX_MENTIONS = 12
MAX_COMPLETIONS = 8
MAX_PATH_LENGTH = 300
MAX_COMPARED = 20_000

_PUNCTUATION = ".,;!?)'`"
_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,9}$")
_OTHER_EXTENSIONS = (".cfg", ".css", ".csv", ".html", ".ini", ".json", ".sh", ".toml", ".txt", ".xml", ".yaml", ".yml")
_MENTION = re.compile(r'(?<![A-Za-z0-9_.+/-])@(?:"([^"\n]+)"|((?:[^\s:"@]|(?<=[/@])@)+))(?::(\d{1,7})(?:-(\d{1,7}))?)?')
_FENCED = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)


@dataclass(frozen=True)
class Mention:
    path: str
    first: int = 1
    last: int | None = None


def _ends_a_path(text: str, end: int) -> bool:
    return text[end - 1].isascii() and not text[end].isascii()


def _spellings(name: str) -> list[str]:
    """A path may have the sentence's punctuation after it. Chinese and Japanese go on with no space."""
    starts = (name[:end] for end in reversed(range(1, min(len(name), MAX_PATH_LENGTH))) if _ends_a_path(name, end))
    return list(dict.fromkeys((name, name.rstrip(_PUNCTUATION), name.removesuffix("'s"), *starts)))


def files_named(name: str, paths: Collection[str]) -> list[str]:
    """A path may lack its first folders."""
    name = name.removeprefix("./")
    ending = f"/{name}"
    return [name] if name in paths else [path for path in paths if path.endswith(ending)]


def _file_meant(name: str, paths: Collection[str]) -> str | None:
    return next((found[0] for bare in _spellings(name) if len(found := files_named(bare, paths)) == 1), None)


def _written_in(text: str) -> list[tuple[str, str, str, str]]:
    return list(dict.fromkeys(_MENTION.findall(_FENCED.sub("", text))))[: 2 * MAX_MENTIONS]


def find_mentions(text: str, paths: Collection[str]) -> list[Mention]:
    """What names no file, such as a decorator or a person, is passed over."""
    mentions = []
    for quoted, plain, first, last in _written_in(text):
        if path := _file_meant(quoted or plain, paths):
            lines = sorted(max(int(number), 1) for number in (first, last or first)) if first else []
            mentions.append(Mention(path, *lines))
    return list(dict.fromkeys(mentions))[:MAX_MENTIONS]


def _has_a_files_extension(name: str, paths: Collection[str]) -> bool:
    """So `@cart.py` is taken for a file, and `@pytest.fixture` is not."""
    found = _EXTENSION.search(name)
    if found is None:
        return False
    is_known = found[0] in _OTHER_EXTENSIONS or language_for(name) is not None
    return is_known or "/" in name or any(path.endswith(found[0]) for path in paths)


def unknown_mentions(text: str, paths: Collection[str]) -> list[str]:
    """Those that look like a path, and name no file or several."""
    unknown = []
    for quoted, plain, first, _ in _written_in(text):
        if _file_meant(name := quoted or plain, paths):
            continue
        bare = quoted or name.rstrip(_PUNCTUATION)
        folder = "".join(bare.partition("/")[:2])
        if named := next((one for one in _spellings(name) if _has_a_files_extension(one, paths)), None):
            unknown.append(named)
        elif quoted or first or (folder.endswith("/") and any(path.startswith(folder) for path in paths)):
            unknown.append(bare)
    return [name[:MAX_PATH_LENGTH] for name in dict.fromkeys(unknown)]


def describe_unknown(name: str, paths: Collection[str], place: str) -> str:
    """Why the model was given no file for this mention. `place` names the branch."""
    if namesakes := files_named(name, paths):
        listed = ", ".join(namesakes[:3]) + f" and {len(namesakes) - 3} more" * (len(namesakes) > 3)
        return f"@{name} was not sent, because it could be {listed}. Give its folder too."
    if any(path.startswith(f"{name.rstrip('/')}/") for path in paths):
        return f"@{name} was not sent, because it is a folder. Mention a file in it."
    by_name = {posixpath.basename(path): path for path in islice(paths, MAX_COMPARED)}
    close = get_close_matches(posixpath.basename(name), by_name, 1, 0.8)
    guess = f" Did you mean {by_name[close[0]]}?" if close else ""
    return f"@{name} was not sent, because there is no such file in {place}.{guess}"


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
