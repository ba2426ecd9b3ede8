"""Where a repository's files come from: a developer's folder, or a commit in a mirror."""

import os
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Literal

from pathspec import GitIgnoreSpec

from gitops.git.commands import run_git
from gitops.git.trees import Tree
from indexing.languages.paths import PathKind, classify
from quad.core.errors import InvalidInput, NotFound
from quality.ai_folder.layout import SESSIONS

PathType = Literal["file", "folder", "link"]


class Source(Mapping[str, bytes], ABC):
    """Regular files by path."""

    name: str
    commit: str  # Where its history starts.

    @abstractmethod
    def type_of(self, path: str) -> PathType | None: ...

    @abstractmethod
    def git(self, *arguments: str) -> bytes | None:
        """The output, or None if git fails, as it does outside a repository."""

    @property
    def unrestricted_files(self) -> Mapping[str, bytes]:
        """Those that every provider may see. Only the server knows a repository's path rules."""
        return self

    @property
    def prefix(self) -> str:
        """The way here from the top of the git repository."""
        return ""

    def session_paths(self) -> list[str]:
        return [path for path in self if path.startswith(SESSIONS)]

    def __contains__(self, path: object) -> bool:
        return isinstance(path, str) and self.type_of(path) == "file"

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def obstacle_to(self, path: str) -> str:
        """Why no file can be written there, if none can."""
        for above in reversed(PurePosixPath(path).parents[:-1]):
            if (found := self.type_of(str(above))) in ("file", "link"):
                return f"{above} is a {found}, not a folder"
        found = self.type_of(path)
        return f"{path} is a {found}" if found in ("folder", "link") else ""


class CommitSource(Source):
    def __init__(self, name: str, tree: Tree, commit: str, restricts: Callable[[str], bool] = lambda _: False) -> None:
        self.name, self.tree, self.commit, self._restricts = name, tree, commit, restricts

    @cached_property
    def _folders(self) -> set[str]:
        direct = {path.rpartition("/")[0] for path in self.tree.entries}
        return direct | {str(above) for folder in direct for above in PurePosixPath(folder).parents}

    def type_of(self, path: str) -> PathType | None:
        if entry := self.tree.entries.get(path):
            return "file" if entry.is_file else "link"
        return "folder" if path in self._folders else None

    def git(self, *arguments: str) -> bytes | None:
        done = run_git(self.tree.folder, *arguments, env={"GIT_LITERAL_PATHSPECS": "0"}, check=False)
        return None if done.returncode else done.stdout

    @cached_property
    def unrestricted_files(self) -> Tree:
        return self.tree.with_files(dict.fromkeys(filter(self._restricts, self.tree)))

    def __getitem__(self, path: str) -> bytes:
        return self.tree[path]

    def __iter__(self) -> Iterator[str]:
        return iter(self.tree)


class Folder(Source):
    """What git ignores is not listed, but can be asked for: an ignored CLAUDE.md is no less someone's text."""

    commit = "HEAD"

    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().resolve()
        if not self.path.is_dir():
            raise NotFound(f"{path} is not a folder.")
        self.name = self.path.name

    def type_of(self, path: str) -> PathType | None:
        # Unlike pathlib's, these take any name that a person may have written, however long or odd.
        place = os.fspath(self.path / path)
        tests: dict[PathType, bool] = {
            "link": os.path.islink(place),  # noqa: PTH114
            "file": os.path.isfile(place),  # noqa: PTH113
            "folder": os.path.isdir(place),  # noqa: PTH112
        }
        return next((found for found, holds in tests.items() if holds), None)

    def git(self, *arguments: str) -> bytes | None:
        """Not `run_git`, which shuts out the person's own settings: their ignored files, hooks and name."""
        try:
            done = subprocess.run(["git", "-C", self.path, *arguments], capture_output=True, check=False)
        except FileNotFoundError:
            return None
        return None if done.returncode else done.stdout

    def git_answer(self, *arguments: str) -> str:
        return os.fsdecode(self.git(*arguments) or b"").strip()

    @cached_property
    def prefix(self) -> str:
        return self.git_answer("rev-parse", "--show-prefix")

    def __getitem__(self, path: str) -> bytes:
        if path not in self:
            raise KeyError(path)
        return (self.path / path).read_bytes()

    @cached_property
    def _listing(self) -> set[str]:
        listed = self.git("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        paths = map(os.fsdecode, listed.split(b"\0")) if listed else self._walk()
        return {path for path in paths if path.isprintable() and path in self}

    def _walk(self) -> Iterator[str]:
        ignored = ignored_by(self)
        for top, folders, names in os.walk(self.path):
            here = f"{Path(top).relative_to(self.path).as_posix()}/".removeprefix("./")
            folders[:] = [
                name
                for name in folders
                if not (name in (".git", ".hg", ".svn") or ignored.match_file(f"{here}{name}/"))
                and classify(f"{here}{name}/") not in (PathKind.VENDORED, PathKind.GENERATED)
            ]
            yield from (here + name for name in names if not ignored.match_file(here + name))

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._listing))

    def session_paths(self) -> list[str]:
        """Some teams keep their logs out of git."""
        return [file.relative_to(self.path).as_posix() for file in (self.path / SESSIONS).rglob("*.md")]

    def write(self, files: Mapping[str, bytes]) -> None:
        """Each file is replaced in one step, so that a full disk cannot cost what it held."""
        for path, content in files.items():
            if obstacle := self.obstacle_to(path):
                raise InvalidInput(f"{path} cannot be written, because {obstacle}.")
            file = self.path / path
            file.parent.mkdir(parents=True, exist_ok=True)
            draft = file.with_name(f".{file.name}.{os.getpid()}")
            try:
                draft.write_bytes(content)
                if file.exists():
                    draft.chmod(file.stat().st_mode)
                draft.replace(file)
            finally:
                draft.unlink(missing_ok=True)
        vars(self).pop("_listing", None)


def ignored_by(files: Mapping[str, bytes]) -> GitIgnoreSpec:
    """The top .gitignore. Like git, it passes over a pattern that makes no sense."""

    def is_valid(line: str) -> bool:
        try:
            GitIgnoreSpec.from_lines([line])
        except ValueError:
            return False
        return True

    lines = files.get(".gitignore", b"").decode("utf-8-sig", errors="replace").splitlines()
    return GitIgnoreSpec.from_lines(filter(is_valid, lines))
