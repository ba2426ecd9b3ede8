"""The secrets in a repository's files, so that they can be masked where they appear without their names."""

import functools
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from django.conf import settings

from gitops.edits import decode_text
from gitops.git.commands import run_git
from gitops.git.trees import Tree
from quad.security.detection.known import KnownSecrets
from quad.security.detection.values import is_generic, is_key
from quad.security.masking import secret_values

MIN_LENGTH = 6


def _values_in(path: str, content: bytes) -> list[str]:
    decoded = decode_text(content)
    return secret_values(decoded.text, path) if decoded else []


@functools.lru_cache(maxsize=8)
def _scanned(folder: Path) -> dict[tuple[str, str], list[str]]:
    """A mirror's values by path and blob, so that a new tree costs only the files that differ."""
    return {}


@functools.lru_cache(maxsize=32)
def _values_of(folder: Path, sha: str) -> frozenset[str]:
    tree, scanned = Tree(folder, sha), _scanned(folder)
    entries = tree.entries
    paths = [path for path in tree if entries[path].size <= settings.MAX_INDEXED_FILE_BYTES]
    for path, content in tree.read_many(path for path in paths if (path, entries[path].sha) not in scanned):
        scanned[path, entries[path].sha] = _values_in(path, content)
    found = Counter(value for path in paths for value in scanned[path, entries[path].sha])
    values = {value for value in found if len(value) >= MIN_LENGTH and not is_generic(value)}
    # A password such as "postgres" is also the name of an image, a user and a module. Those must stay readable.
    words = {value for value in values if not any(map(str.isdigit, value)) and not is_key(value)}
    uses = _count_uses(tree, words)
    return frozenset(values - {word for word in words if uses[word] > found[word]})


def _count_uses(tree: Tree, words: set[str]) -> Counter[str]:
    if not words:
        return Counter()
    options = ("--fixed-strings", "--word-regexp", "--only-matching", "-h", "-I", "-f", "-")
    found = run_git(tree.folder, "grep", *options, tree.sha, stdin="\n".join(words).encode(), check=False)
    return Counter(found.stdout.decode(errors="replace").split("\n"))


@functools.lru_cache(maxsize=8)
def _known(values: frozenset[str]) -> KnownSecrets:
    return KnownSecrets(values)


def secrets_of(*trees: Tree) -> KnownSecrets:
    """Those that can be told from ordinary text anywhere. Files that are never sent count too."""
    return _known(frozenset().union(*(_values_of(tree.folder, tree.sha) for tree in trees)))


def secrets_of_files(tree: Tree, paths: Iterable[str]) -> KnownSecrets:
    """All of them, however plain, for text that quotes these files."""
    return KnownSecrets(value for path in paths if path in tree for value in _values_in(path, tree[path]))
