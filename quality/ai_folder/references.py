"""The files that a text points to, and which of them are not there."""

import posixpath
import re
from collections.abc import Collection, Iterator
from functools import cached_property
from urllib.parse import unquote

from quality.ai_folder.markdown import without_comments
from quality.ai_folder.sources import Source, ignored_by

_FENCE = re.compile(r"(?ms)^[ \t]*(```|~~~).*?^[ \t]*\1")
_CODE_OR_LINK = re.compile(r"`([^`\n]+)`|(?<!\\)]\(\s*(?:<([^>\n]+)>|([^\s()]+)(?=[\s)]))|^\[[^]^]+]:\s+(\S+)$")
# Only what can hardly be anything else: not a media type, a branch, a package or an address.
_PATH = re.compile(r"((?:\.{1,2}/)*\.?[\w-]+/(?:[\w.-]+/)*(?:[\w.-]+\.[a-z]{1,5})?)(?:::?[\w:.-]+|#\w+)?")
_NO_PATH = re.compile(r"YYYY|^(?:path/to|application|text|image|feature|fix|bugfix|hotfix|release|chore|origin)/")


class References:
    def __init__(self, source: Source, elsewhere: Collection[str] = ()) -> None:
        """A path that begins with one of `elsewhere` is in another repository."""
        self.source, self.elsewhere, self.ignored = source, elsewhere, ignored_by(source)

    @cached_property
    def _all_paths(self) -> str:
        return "".join(f"/{path}\n" for path in self.source)

    def _holds(self, path: str) -> bool:
        """What lies outside the repository, or is ignored by git, may well be there on another machine."""
        path = posixpath.normpath(path)
        if path.partition("/")[0] in ("..", ".", ".git", *self.elsewhere):
            return True
        is_ignored = self.ignored.match_file(path) or self.ignored.match_file(f"{path}/")
        return bool(is_ignored or self.source.type_of(path) or "link" in self.source.obstacle_to(path))

    def broken_in(self, path: str, text: str) -> Iterator[tuple[int, str]]:
        """Each with its line: Markdown links, and paths in backticks."""
        here = posixpath.dirname(path)
        text = _FENCE.sub(lambda found: "\n" * found[0].count("\n"), without_comments(text))
        for number, line in enumerate(text.split("\n"), 1):
            for code, *links in _CODE_OR_LINK.findall(line):
                if code:
                    named = _PATH.fullmatch(code)
                    target = named[1] if named and not _NO_PATH.search(code) else ""
                else:
                    link = "".join(links)
                    target = "" if re.match(r"(?i)[a-z][\w+.-]*:|//", link) else unquote(re.split("[#?]", link)[0])
                if target and not self._exists(here, target, is_quoted=bool(code)):
                    yield number, target

    def _exists(self, here: str, target: str, *, is_quoted: bool) -> bool:
        """A path in backticks is looser than a link: it may be a peer's, or leave out its first folders."""
        if target.startswith("../"):
            return is_quoted or self._holds(posixpath.join(here, target))
        if self._holds(target.lstrip("/")) or self._holds(posixpath.join(here, target.lstrip("/"))):
            return True
        return is_quoted and f"/{target}" + ("" if target.endswith("/") else "\n") in self._all_paths
