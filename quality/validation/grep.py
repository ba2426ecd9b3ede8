"""Finds text in a whole tree without reading it into this process."""

import codecs
from collections.abc import Collection, Iterable

from gitops.git.commands import GitError, error_summary, run_git
from gitops.git.trees import Tree
from indexing.rename import Codebase

_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_MAX_FILE_BYTES = 8 * 2**20


def paths_containing(tree: Tree, texts: Collection[bytes], extensions: Collection[str] = ()) -> list[str]:
    if not texts:
        return []
    found = run_git(
        tree.folder,
        *("grep", "--files-with-matches", "-z", "--fixed-strings", "-f", "-", tree.sha, "--"),
        *(f"*{extension}" for extension in extensions),
        stdin=b"\n".join(texts),
        env={"GIT_LITERAL_PATHSPECS": "0"},
        check=False,
    )
    if found.returncode not in (0, 1):  # 1 means that nothing matched.
        raise GitError(f"git grep failed: {error_summary(found.stderr)}")
    paths = (row.partition(b":")[2].decode(errors="replace") for row in found.stdout.split(b"\0")[:-1])
    return [path for path in paths if path in tree]


def codebase_of(tree: Tree) -> Codebase:
    def search(words: Collection[str], extensions: Collection[str]) -> Iterable[tuple[str, bytes]]:
        # git cannot see a word in UTF-16 or a legacy encoding, so these look for what it can see of such a file.
        spellings = {word.encode(encoding, "ignore") or b"?" for word in words for encoding in ("utf-8", "cp1252")}
        paths = paths_containing(tree, [*spellings, *_WIDE_MARKS], extensions)
        return tree.read_many(path for path in paths if tree.entries[path].size <= _MAX_FILE_BYTES)

    return Codebase(tree, search)
