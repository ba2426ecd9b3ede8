"""Reading and writing git trees, with no work tree."""

import functools
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gitops.git import GitError, PathRefused, run_git, start_git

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
def _list(folder: Path, sha: str) -> dict[str, Entry]:
    entries = {}
    for row in run_git(folder, "ls-tree", "-r", "-l", "-z", sha).stdout.split(b"\0")[:-1]:
        details, _, name = row.partition(b"\t")
        mode, _, blob, size = details.decode().split()
        # A name that is not UTF-8 cannot be stored or asked for. Its file still stays in every tree written from this.
        with suppress(UnicodeDecodeError):
            entries[name.decode()] = Entry(mode, blob, int(size) if size.isdecimal() else 0)
    return entries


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
    """The regular files of a git tree, by path. Contents are read when asked for."""

    def __init__(self, folder: Path, sha: str) -> None:
        self.folder = folder
        self.sha = sha

    @property
    def entries(self) -> Mapping[str, Entry]:
        """Files, symbolic links and submodules."""
        return _list(self.folder, self.sha)

    @property
    def links(self) -> set[str]:
        return {path for path, entry in self.entries.items() if not entry.is_file}

    def __contains__(self, path: object) -> bool:
        return isinstance(path, str) and path in self.entries and self.entries[path].is_file

    def __getitem__(self, path: str) -> bytes:
        if path not in self:
            raise KeyError(path)
        return self.read_blob(self.entries[path].sha)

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
        return ((path, content) for path, (_, content) in zip(wanted, blobs, strict=True))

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

    def with_entries(self, entries: Mapping[str, Entry | None]) -> "Tree":
        """A new tree in which these paths are set, or removed."""
        if not entries:
            return self
        absent = Entry("0", "0" * len(self.sha))
        removals_first = sorted(entries.items(), key=lambda item: item[1] is not None)
        rows = (f"{(entry or absent).mode} {(entry or absent).sha}\t{path}\0" for path, entry in removals_first)
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            git = functools.partial(run_git, self.folder, env={"GIT_INDEX_FILE": f"{scratch}/index"})
            git("read-tree", self.sha)
            updated = git("update-index", "-z", "--index-info", stdin="".join(rows).encode(errors="surrogateescape"))
            if b"Ignoring path" in updated.stderr:  # git only warns, and would leave the file out.
                raise PathRefused(f"git refuses a file name: {updated.stderr.decode(errors='replace').strip()}")
            return Tree(self.folder, git("write-tree").stdout.decode().strip())

    def with_files(self, files: Mapping[str, bytes | None], renamed: Mapping[str, str] | None = None) -> "Tree":
        """A new tree with these contents. A file keeps its mode, also when `renamed` (new path to old) moves it."""

        def entry(path: str, content: bytes) -> Entry:
            before = self.entries.get((renamed or {}).get(path, path))
            return Entry(before.mode if before else REGULAR, self.store_blob(content))

        return self.with_entries({path: None if data is None else entry(path, data) for path, data in files.items()})
