"""Reading and writing git trees, with no work tree."""

import functools
import hashlib
import os
import tempfile
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from gitops.git.attributes import (
    FILE_NAME,
    Attributes,
    Git,
    add_converted,
    is_attributes_file,
    is_converted,
    is_lfs,
    read_attributes,
)
from gitops.git.commands import GitError, PathRefused, run_git, start_git
from gitops.git.lfs import Pointer, PointerRefused, authored_folder, has_pointer_lines, save
from quad.core.text import storable

REGULAR, EXECUTABLE, SYMLINK, SUBMODULE = "100644", "100755", "120000", "160000"


class Entry(NamedTuple):
    mode: str
    sha: str
    size: int = 0

    @property
    def is_file(self) -> bool:
        return self.mode not in (SYMLINK, SUBMODULE)


class Difference(NamedTuple):
    """One file in two trees. `path` and `old_path` differ only for a rename."""

    path: str
    old_path: str
    old: Entry | None
    new: Entry | None


def _decode_path(name: bytes) -> str:
    return name.decode(errors="surrogateescape")


@functools.lru_cache(maxsize=8)
def _list_all(folder: Path, sha: str) -> dict[str, Entry]:
    entries = {}
    for row in run_git(folder, "ls-tree", "-r", "-l", "-z", sha).stdout.split(b"\0")[:-1]:
        details, _, name = row.partition(b"\t")
        mode, _, blob, size = details.decode().split()
        entries[_decode_path(name)] = Entry(mode, blob, int(size) if size.isdecimal() else 0)
    return entries


@functools.lru_cache(maxsize=8)
def _list(folder: Path, sha: str) -> dict[str, Entry]:
    # A name that is not UTF-8 cannot be stored or asked for. Its file still stays in every tree written from this.
    return {path: entry for path, entry in _list_all(folder, sha).items() if path == storable(path)}


def read_blobs(folder: Path, shas: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """Stream many blobs through one process, in the order asked for."""
    wanted = list(shas)
    with start_git(folder, "cat-file", "--batch", "--buffer") as process:
        assert process.stdout is not None

        def ask() -> None:
            assert process.stdin is not None
            with suppress(OSError, ValueError), process.stdin:
                process.stdin.write("".join(f"{sha}\n" for sha in wanted).encode())

        threading.Thread(target=ask, daemon=True).start()
        try:
            for sha in wanted:
                header = process.stdout.readline().split()
                if len(header) != 3:
                    raise GitError(f"The repository's mirror lacks the object {sha}. Fetch it again.")
                yield sha, process.stdout.read(int(header[2]))
                process.stdout.read(1)
        finally:
            process.kill()


class Tree(Mapping[str, bytes]):
    """The regular files of a git tree, by path. Contents are read when asked for.

    An LFS file reads as its pointer, unless it was written in QUAD: then it can be checked, and edited again.
    """

    def __init__(self, folder: Path, sha: str) -> None:
        self.folder = folder
        self.sha = sha

    @property
    def entries(self) -> Mapping[str, Entry]:
        """Files, symbolic links and submodules."""
        return _list(self.folder, self.sha)

    @property
    def all_entries(self) -> Mapping[str, Entry]:
        """Also those whose names are not UTF-8."""
        return _list_all(self.folder, self.sha)

    @property
    def links(self) -> set[str]:
        return {path for path, entry in self.entries.items() if not entry.is_file}

    def __contains__(self, path: object) -> bool:
        return isinstance(path, str) and path in self.entries and self.entries[path].is_file

    def __getitem__(self, path: str) -> bytes:
        if path not in self:
            raise KeyError(path)
        blob = self.read_blob(sha := self.entries[path].sha)
        return self.authored_content(sha, blob) or blob

    def __iter__(self) -> Iterator[str]:
        return (path for path, entry in self.entries.items() if entry.is_file)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tree) and other.sha == self.sha

    def __hash__(self) -> int:
        return hash(self.sha)

    def read_blob(self, sha: str) -> bytes:
        return run_git(self.folder, "cat-file", "blob", sha).stdout

    def read_many(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        wanted = list(paths)
        blobs = read_blobs(self.folder, (self.entries[path].sha for path in wanted))
        return (
            (path, self.authored_content(sha, blob) or blob) for path, (sha, blob) in zip(wanted, blobs, strict=True)
        )

    def read_config(self, path: str) -> dict[str, str]:
        """The settings in a file such as .gitmodules. One that git cannot read has none."""
        if path not in self:
            return {}
        options = ["--no-includes", "--list", "-z", f"--blob={self.entries[path].sha}"]
        rows = run_git(self.folder, "config", *options, check=False).stdout.split(b"\0")[:-1]
        return dict(_decode_path(row).partition("\n")[::2] for row in rows)

    def differences(self, newer: "Tree", *, find_renames: bool = False) -> list[Difference]:
        renames = "--find-renames" if find_renames else "--no-renames"
        output = run_git(self.folder, "diff-tree", "-r", "-z", "--raw", renames, self.sha, newer.sha).stdout
        fields, found = iter(output.split(b"\0")[:-1]), []
        for details in fields:
            old_mode, new_mode, old_sha, new_sha, status = details.decode().lstrip(":").split()
            old_path = _decode_path(next(fields))
            path = _decode_path(next(fields)) if status.startswith("R") else old_path
            old = None if status == "A" else Entry(old_mode, old_sha)
            found.append(Difference(path, old_path, old, None if status == "D" else Entry(new_mode, new_sha)))
        return found

    def store_blob(self, content: bytes) -> str:
        written = run_git(self.folder, "hash-object", "-w", "--no-filters", "--stdin", stdin=content)
        return written.stdout.decode().strip()

    def store_lfs(self, content: bytes) -> str:
        """Keep the content for the push, and give the blob of its pointer."""
        pointer = Pointer.to(content)
        blob = self.store_blob(bytes(pointer))
        save([content], pointer, authored_folder(self.folder) / blob)
        return blob

    def authored_content(self, sha: str, blob: bytes) -> bytes | None:
        """What the blob points to, if it is the pointer of an LFS file that was written in QUAD."""
        if Pointer.parse(blob) and (file := authored_folder(self.folder) / sha).exists():
            return file.read_bytes()
        return None

    @contextmanager
    def _index(self) -> Iterator[tuple[Git, Path]]:
        """git with a scratch index that holds this tree, and the scratch folder."""
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:

            def git(*arguments: str, stdin: bytes = b"", work_tree: Path | None = None) -> bytes:
                env = {"GIT_INDEX_FILE": f"{scratch}/index"}
                done = run_git(self.folder, *arguments, stdin=stdin, env=env, work_tree=work_tree)
                if b"Ignoring path" in done.stderr:  # git only warns, and would leave the file out.
                    raise PathRefused(f"git refuses a file name: {done.stderr.decode(errors='replace').strip()}")
                return done.stdout

            git("read-tree", self.sha)
            yield git, Path(scratch)

    def attributes(self, paths: Collection[str]) -> dict[str, Attributes]:
        if not (paths and any(map(is_attributes_file, self.entries))):
            return {path: {} for path in paths}
        with self._index() as (git, _):
            return read_attributes(git, paths)

    def ignored(self, paths: Collection[str]) -> set[str]:
        """Those of its paths that `git add .` would pass over if they were new."""
        rules = [path for path in self if path.rpartition("/")[2] == ".gitignore"]
        if not (paths and rules):
            return set()
        with self._index() as (git, scratch):
            # With this mark, git reads the rules from the index.
            marks = os.fsencode("".join(f"{path}\0" for path in rules))
            git("update-index", "--skip-worktree", "-z", "--stdin", stdin=marks, work_tree=scratch)
            found = git("ls-files", "-z", "-ci", "--exclude-per-directory=.gitignore", work_tree=scratch)
        return set(os.fsdecode(found).split("\0")).intersection(paths)

    def with_entries(self, entries: Mapping[str, Entry | None]) -> "Tree":
        """A new tree in which these paths are set, or removed."""
        if not entries:
            return self
        absent = Entry("0", "0" * len(self.sha))
        removals_first = sorted(entries.items(), key=lambda item: item[1] is not None)
        rows = (f"{(entry or absent).mode} {(entry or absent).sha}\t{path}\0" for path, entry in removals_first)
        with self._index() as (git, _):
            git("update-index", "-z", "--index-info", stdin="".join(rows).encode(errors="surrogateescape"))
            return Tree(self.folder, git("write-tree").decode().strip())

    def _existing_pointer(self, path: str, content: bytes, attributes: Attributes) -> str | None:
        """The blob of an LFS file that only moves. Any other use of a pointer's text would lose the file."""
        sha = hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()
        if is_lfs(attributes):
            if Pointer.parse(content) and not run_git(self.folder, "cat-file", "-e", sha, check=False).returncode:
                return sha
            raise PointerRefused.edited(path)
        sources = [source for source, entry in self.entries.items() if entry.sha == sha]
        if path not in sources and any(map(is_lfs, self.attributes(sources).values())):
            raise PointerRefused(
                f"{sources[0]} is stored with Git LFS, and {FILE_NAME} does not say the same of {path}. "
                "Give it a name that an LFS pattern matches, or add a pattern."
            )
        return None

    def _add(self, files: Mapping[str, bytes], attributes: Mapping[str, Attributes]) -> dict[str, str]:
        blobs, converted = {}, {}
        for path, content in files.items():
            if has_pointer_lines(content) and (pointer := self._existing_pointer(path, content, attributes[path])):
                blobs[path] = pointer
            elif content and is_lfs(attributes[path]):
                blobs[path] = self.store_lfs(content)
            elif is_converted(attributes[path]):
                converted[path] = content
            else:
                blobs[path] = self.store_blob(content)
        if converted:
            old = {path: self.entries[path].sha for path in converted if path in self}
            with self._index() as (git, scratch):
                blobs |= add_converted(git, scratch / "files", converted, attributes, old)
        return blobs

    def with_contents(self, files: Mapping[str, tuple[str, bytes] | None]) -> "Tree":
        """A new tree with these modes and contents, stored as `git add` would under the new tree's .gitattributes."""
        entries: dict[str, Entry | None] = {}
        regular: dict[str, tuple[str, bytes]] = {}
        for path, file in files.items():
            if file and file[0] in (REGULAR, EXECUTABLE):
                regular[path] = file
            if path not in regular or is_attributes_file(path):
                entries[path] = Entry(file[0], self.store_blob(file[1])) if file else None
        rules = self.with_entries({path: entry for path, entry in entries.items() if is_attributes_file(path)})
        blobs = self._add({path: content for path, (_, content) in regular.items()}, rules.attributes(regular))
        return self.with_entries(entries | {path: Entry(mode, blobs[path]) for path, (mode, _) in regular.items()})

    def with_files(self, files: Mapping[str, bytes | None], renamed: Mapping[str, str] | None = None) -> "Tree":
        """As `with_contents`. A file keeps its mode, also when `renamed` (new path to old) moves it."""

        def mode(path: str) -> str:
            before = self.entries.get((renamed or {}).get(path, path))
            return before.mode if before else REGULAR

        return self.with_contents({path: None if data is None else (mode(path), data) for path, data in files.items()})
