"""Finds the documents that mention what a change alters. No model is asked."""

import functools
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from gitops.changes.diffs import find_hunks
from gitops.edits import split_lines
from gitops.git.commands import run_git
from gitops.git.trees import Tree
from indexing.languages import outline
from indexing.languages.paths import PathKind, classify
from quality.validation.changed_files import ChangedText, changed_texts

MAX_DOCS = 8
MAX_LINES = 10
MAX_NAMES = 200
GREP_SECONDS = 10

_EXTENSIONS = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".txt")
# What records the past is not made wrong by the present.
_HISTORY = re.compile(r"(?:^|/)(?:\.ai/|change(?:log|s)\b|history\b|news\b|release[-_ ]?(?:notes|s)\b)", re.IGNORECASE)
_COMPOUND = re.compile(r"[^\W_]_[^\W_]|[a-z][A-Z]|[/.]")


@dataclass(frozen=True)
class OutdatedDoc:
    path: str
    lines: tuple[int, ...]
    names: tuple[str, ...]


def is_doc(path: str) -> bool:
    return path.lower().endswith(_EXTENSIONS) and classify(path) is PathKind.DOCS and not _HISTORY.search(path)


def _altered_names(file: ChangedText) -> Iterator[str]:
    """The innermost definition around each edit, and the file itself if it is gone."""
    if file.new is None or file.path != file.old_path:
        yield file.old_path
    symbols = outline(file.old_path, (file.old or "").encode(errors="replace")).symbols
    for hunk in find_hunks(split_lines(file.old or ""), file.lines):
        for span in (span for span in hunk.spans if span.is_changed):
            # An insertion lies inside a definition only if the lines on both sides of it do.
            edits = [(line + 1, line + 1) for line in span.old] or [(span.old.start, span.old.start + 1)]
            for first, last in edits:
                around = [symbol for symbol in symbols if symbol.start_line <= first and last <= symbol.end_line]
                if inner := min(around, key=lambda symbol: symbol.end_line - symbol.start_line, default=None):
                    is_constructor = inner.name in ("__init__", "constructor") and inner.parent
                    yield inner.parent.rpartition(".")[2] if is_constructor else inner.name


def _is_mentioned(name: str, line: str) -> bool:
    """A name that is also a plain word, such as `total`, counts only where it is written as code."""
    word = rf"(?<!\w){re.escape(name)}(?!\w)"
    if _COMPOUND.search(name):
        return bool(re.search(word, line))
    return bool(re.search(rf"{word}\(", line)) or any(re.search(word, code) for code in re.findall("`+([^`]+)`+", line))


def _lines_with(tree: Tree, names: list[str]) -> Iterator[tuple[str, int, str]]:
    patterns = [argument for name in names for argument in ("-e", name)]
    docs = [path for path in tree if is_doc(path)]
    places = sorted({posixpath.dirname(path) or path for path in docs})
    if patterns and docs:
        arguments = ["grep", "-z", "-n", "-I", "--fixed-strings", *patterns, tree.sha, "--", *places[:2000]]
        found = run_git(tree.folder, *arguments, timeout=GREP_SECONDS, check=False).stdout.decode(errors="replace")
        rows = (row.removeprefix(f"{tree.sha}:").split("\0", 2) for row in found.split("\n"))
        yield from ((row[0], int(row[1]), row[2]) for row in rows if len(row) == 3 and is_doc(row[0]))


@functools.lru_cache(maxsize=64)
def outdated_docs(base: Tree, tree: Tree) -> list[OutdatedDoc]:
    """A document that the change edits is taken to be up to date."""
    files = changed_texts(base, tree)
    sources = (file for file in files if file.old and classify(file.old_path) is PathKind.SOURCE)
    names = list(dict.fromkeys(name for file in sources for name in _altered_names(file)))[:MAX_NAMES]
    edited, docs = {file.path for file in files}, []
    for path, rows in groupby(_lines_with(tree, names), key=lambda row: row[0]):
        mentions = [(number, name) for _, number, line in rows for name in names if _is_mentioned(name, line)]
        if mentions and path not in edited:
            lines, mentioned = (tuple(dict.fromkeys(column))[:MAX_LINES] for column in zip(*mentions, strict=True))
            docs.append(OutdatedDoc(path, lines, mentioned))
    return sorted(docs, key=lambda doc: -len(doc.lines))[:MAX_DOCS]
