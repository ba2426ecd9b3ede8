"""Works out which files a query names."""

import re
from collections.abc import Iterable

from indexing.retrieval.corpus import Corpus
from indexing.retrieval.queries import Mention, Query

NAMED_FRAMES = 3

_COMPOUND_NAME = re.compile(r"[^\W_][-_][^\W_]|[a-z][A-Z]")
_MAX_MODULE_LENGTH = 12


def named_files(corpus: Corpus, query: Query, paths: Iterable[str] = ()) -> list[int]:
    """The files named beyond doubt: by `paths`, by the query, or by the innermost frames of its stack trace."""

    def certain(texts: Iterable[str]) -> list[int]:
        return list(dict.fromkeys(meant[0] for text in texts if len(meant := files_at(corpus, text)) == 1))

    outright = certain([*paths, *(mention.text for mention in query.mentions if _looks_like_path(mention.text))])
    return list(dict.fromkeys(outright + certain(frame.text for frame in query.frames)[:NAMED_FRAMES]))


def files_at(corpus: Corpus, text: str) -> list[int]:
    """The files that a path may mean. It may lack its first folders, or have more, as in a stack trace."""
    parts = text.split("/")
    # In other/place/cart.py, the last part alone is too little to go on.
    for start in range(len(parts) if parts[0] in ("", ".") and len(parts) == 2 else max(1, len(parts) - 1)):
        ending = "/".join(parts[start:])
        if paths := [ending] if ending in corpus.numbers else corpus.paths.ending_with(ending):
            return [corpus.numbers[path] for path in paths]
    return []


def files_mentioned(corpus: Corpus, mention: Mention) -> list[int]:
    """By path, by module, or by a file name that is too particular to be an ordinary word."""
    if _looks_like_path(mention.text) and (files := files_at(corpus, mention.text)):
        return files
    parts = re.split(r"[./]", mention.text)[-_MAX_MODULE_LENGTH:]
    for length in range(len(parts), 0, -1):
        for start in range(len(parts) - length + 1):
            run = parts[start : start + length]
            if (length > 1 or _COMPOUND_NAME.search(run[0])) and (files := corpus.modules_ending_with(run)):
                return files
    return []


def _looks_like_path(text: str) -> bool:
    """A lone word does not, unless it is written like Makefile or README."""
    return "." in text or "/" in text or (text[0].isupper() and text.endswith("file")) or text.isupper()
