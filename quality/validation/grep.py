"""Finds text in a whole tree without reading it into this process."""

from collections.abc import Collection

from gitops.git import GitError, complaint, run_git
from gitops.trees import Tree


def paths_containing(
    tree: Tree, texts: Collection[str], *, extensions: Collection[str] = (), whole_words: bool = True
) -> list[str]:
    """The text files that hold any of `texts`."""
    if not texts:
        return []
    options = ["--files-with-matches", "-z", "-I", "--fixed-strings", *(["--word-regexp"] if whole_words else [])]
    found = run_git(
        tree.folder,
        *("grep", *options, "-f", "-", tree.sha, "--", *(f"*{extension}" for extension in extensions)),
        stdin="\n".join(texts).encode(errors="replace"),
        env={"GIT_LITERAL_PATHSPECS": "0"},
        check=False,
    )
    if found.returncode not in (0, 1):  # 1 means that nothing matched.
        raise GitError(f"git grep failed: {complaint(found.stderr)}")
    paths = (row.partition(b":")[2].decode(errors="replace") for row in found.stdout.split(b"\0")[:-1])
    return [path for path in paths if path in tree]
