"""A repository's files, each read and parsed only when a name leads to it."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property

from gitops.edits import DecodedText, decode_text
from indexing.languages import PathIndex
from indexing.languages.paths import PathKind, classify
from indexing.rename.parsing.dialects import extensions_of
from indexing.rename.parsing.files import read_source
from indexing.rename.parsing.scopes import SourceFile

# Given words and the extensions to look in (none for all), the files that may hold one. It may give too many.
Search = Callable[[Collection[str], Collection[str]], Iterable[tuple[str, bytes]]]


def whole_word(word: str) -> re.Pattern[str]:
    return re.compile(rf"{re.escape(word)}(?<!\w.{{{len(word)}}})(?!\w)")  # The word comes first, for speed.


class Codebase:
    """Without `search`, looking for a word reads every file."""

    def __init__(self, files: Mapping[str, bytes], search: Search | None = None) -> None:
        self.files = files
        self._search = search or self._every_file
        self._texts: dict[str, DecodedText | None] = {}
        self._sources: dict[str, SourceFile | None] = {}
        self._found: dict[tuple[str, str], list[str]] = {}

    @cached_property
    def paths(self) -> PathIndex:
        return PathIndex(self.files)

    def decoded(self, path: str) -> DecodedText | None:
        if path not in self._texts:
            self._texts[path] = decode_text(self.files[path]) if path in self.files else None
        return self._texts[path]

    def text(self, path: str) -> str:
        decoded = self.decoded(path)
        return decoded.text if decoded else ""

    def source(self, path: str) -> SourceFile | None:
        """None for what is not code, and for generated code, which its generator would overwrite."""
        if path not in self._sources:
            is_written = classify(path) is not PathKind.GENERATED
            self._sources[path] = read_source(path, self.text(path)) if is_written else None
        return self._sources[path]

    def containing(self, word: str, family: str = "") -> list[str]:
        """The paths that hold this whole word, without other people's code."""
        if family and (word, "") in self._found:
            return [path for path in self._found[word, ""] if path.endswith(tuple(extensions_of(family)))]
        if (word, family) not in self._found:
            self.look_for([word], family)
        return self._found[word, family]

    def look_for(self, words: Collection[str], family: str = "") -> None:
        """One search that answers `containing` for many words."""
        paths = []
        for path, content in self._search(words, extensions_of(family)):
            if classify(path) is not PathKind.VENDORED:
                paths.append(path)
                if path not in self._texts:
                    self._texts[path] = decode_text(content)
        for word in words:
            self._found[word, family] = sorted(path for path in paths if whole_word(word).search(self.text(path)))

    def sources_containing(self, word: str, family: str = "") -> list[SourceFile]:
        return [file for path in self.containing(word, family) if (file := self.source(path))]

    def _every_file(self, words: Collection[str], extensions: Collection[str]) -> Iterable[tuple[str, bytes]]:
        return ((path, self.files[path]) for path in self.files if path.endswith(tuple(extensions) or ""))
