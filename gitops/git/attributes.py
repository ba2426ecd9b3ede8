"""Stores files as `git add` would under a tree's .gitattributes."""

import os
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from gitops.git.commands import GitError, PathRefused

FILE_NAME = ".gitattributes"

Attributes = dict[str, str]  # As git reports them: "set", "unset" or a value.

_CONVERSIONS = ("text", "eol", "crlf", "ident", "working-tree-encoding")


class Git(Protocol):
    """Runs git with an index of the caller's own, and gives the output."""

    def __call__(self, *arguments: str, stdin: bytes = b"", work_tree: Path | None = None) -> bytes: ...


def is_attributes_file(path: str) -> bool:
    return path.rpartition("/")[2] == FILE_NAME


def read_attributes(git: Git, paths: Collection[str]) -> dict[str, Attributes]:
    """By the .gitattributes files in the index."""
    names = b"".join(os.fsencode(path) + b"\0" for path in paths)
    fields = os.fsdecode(git("check-attr", "--cached", "--all", "-z", "--stdin", stdin=names)).split("\0")[:-1]
    found: dict[str, Attributes] = defaultdict(dict)
    for path, name, value in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        found[path][name] = value
    return {path: found[path] for path in paths}


def is_lfs(attributes: Attributes) -> bool:
    return attributes.get("filter") == "lfs"


def is_converted(attributes: Attributes) -> bool:
    return any(attributes.get(name, "unset") != "unset" for name in _CONVERSIONS)


def _is_utf8(content: bytes) -> bool:
    with suppress(UnicodeDecodeError):
        return "\0" not in content.decode()
    return False


def _rule(attributes: Attributes, content: bytes) -> str:
    # Edits start from the stored file, which is UTF-8 already. Only what comes from a checkout needs decoding.
    names = [name for name in _CONVERSIONS if name != "working-tree-encoding" or not _is_utf8(content)]
    forms = {"set": "{}", "unset": "-{}"}
    return " ".join(
        forms[value].format(name) if value in forms else f"{name}={value}"
        for name in names
        if (value := attributes.get(name))
    )


def add_converted(
    git: Git, work_tree: Path, files: Mapping[str, bytes], attributes: Mapping[str, Attributes], old: Mapping[str, str]
) -> dict[str, str]:
    """Give each file's blob. `old` has the blobs that they replace, because `text=auto` keeps CRLF where it finds it.

    git is shown the files under numbers, so that no name from a repository reaches the disk.
    """
    paths = {str(number): path for number, path in enumerate(files)}
    work_tree.mkdir()
    for name, path in paths.items():
        (work_tree / name).write_bytes(files[path])
    rules = "".join(f"{name} {_rule(attributes[path], files[path])}\n" for name, path in paths.items())
    (work_tree / FILE_NAME).write_bytes(os.fsencode(rules))
    git("read-tree", "--empty")
    rows = "".join(f"100644 {old[path]}\t{name}\n" for name, path in paths.items() if path in old)
    git("update-index", "--index-info", stdin=rows.encode())
    for name, path in paths.items():
        try:
            git("update-index", "--add", name, work_tree=work_tree)
        except GitError as error:
            if not (encoding := attributes[path].get("working-tree-encoding")):
                raise
            raise PathRefused(f"{path} is not in {encoding}, as {FILE_NAME} says that it must be.") from error
    staged = git("ls-files", "--stage", work_tree=work_tree).decode().splitlines()
    return {paths[name]: blob for _, blob, _, name in map(str.split, staged)}
