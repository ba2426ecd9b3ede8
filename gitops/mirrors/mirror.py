"""This machine's bare copy of a repository. It is only a cache: any process can rebuild it from the remote."""

import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from django.conf import settings
from filelock import FileLock

from gitops.git.commands import GitError, run_git
from gitops.git.lfs import Pointer, authored_folder
from gitops.git.trees import Tree, read_blobs
from gitops.mirrors.lfs_transfer import upload
from gitops.mirrors.remote import Remote
from gitops.models import Repository
from quad.core.errors import Conflict
from quad.core.text import storable


@dataclass(frozen=True)
class Commit:
    sha: str
    author: str
    date: datetime
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


@dataclass(frozen=True)
class Identity:
    name: str
    email: str


QUAD_IDENTITY = Identity("QUAD", "quad@quad.invalid")


class Mirror:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.folder = settings.CACHE_FOLDER / "mirrors" / f"{repository.cache_key}.git"

    def git(self, *arguments: str, **options: Any) -> subprocess.CompletedProcess[bytes]:
        if not (self.folder / "fetched").exists():
            self.fetch()
        return run_git(self.folder, *arguments, **options)

    @contextmanager
    def _fetching(self) -> Iterator[None]:
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / "fetching"):
            if not (self.folder / "fetched").exists():
                run_git(self.folder, "init", "--quiet", "--bare", "--template=")
            for left_by_a_killed_fetch in [*(self.folder / "refs").rglob("*.lock"), self.folder / "shallow.lock"]:
                left_by_a_killed_fetch.unlink(missing_ok=True)
            yield

    def fetch(self, *other_refs: str) -> None:
        """Bring every branch and tag up to date. `sync_repository` also tells the other apps."""
        with self._fetching():
            Remote(self.repository).fetch_into(self.folder, *other_refs)
            (self.folder / "fetched").touch()

    def obtain(self, commit: str) -> bool:
        """Whether the commit is here, after fetching it if need be. A submodule's may be on no branch."""
        name = f"{commit}^{{commit}}"
        if self._resolve(name) is None:
            self.fetch()
        if self._resolve(name) is None:
            with self._fetching(), suppress(GitError):
                Remote(self.repository).fetch_commit_into(self.folder, commit)
        return self._resolve(name) == commit

    def _upload_lfs_contents(self, commit: str) -> None:
        authored = authored_folder(self.folder)
        if not authored.exists():
            return
        new = self.git("rev-list", "--objects", "--no-object-names", commit, "--not", "--branches").stdout.decode()
        blobs = self.read_blobs(sha for sha in new.split() if (authored / sha).exists())
        if files := {pointer: authored / sha for sha, blob in blobs if (pointer := Pointer.parse(blob))}:
            upload(self.repository, self.tree(self.repository.head_commit), files)

    def push(self, commit: str, branch: str) -> None:
        self._upload_lfs_contents(commit)
        Remote(self.repository).push(self.folder, commit, branch)
        self.git("update-ref", f"refs/heads/{branch}", commit, check=False)  # The next fetch would do the same.

    def _resolve(self, name: str) -> str | None:
        found = self.git("rev-parse", "--verify", "--quiet", "--end-of-options", name, check=False)
        return found.stdout.decode().strip() or None

    def _refs(self, prefix: str) -> dict[str, str]:
        rows = self.git("for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", prefix).stdout
        return {
            name: sha for sha, _, name in (row.decode(errors="replace").partition(" ") for row in rows.splitlines())
        }

    def branches(self) -> dict[str, str]:
        return self._refs("refs/heads")

    def tags(self) -> dict[str, str]:
        return self._refs("refs/tags")

    def shallow_commits(self) -> str:
        """The commits at which a shallow remote's history ends, one a line."""
        file = self.folder / "shallow"
        return file.read_text() if file.exists() else ""

    def is_on_a_branch(self, commit: str) -> bool:
        return bool(self.git("for-each-ref", "--count=1", f"--contains={commit}", "refs/heads", check=False).stdout)

    def branch_head(self, branch: str) -> str | None:
        """As of the last fetch."""
        return self.branches().get(branch)

    def find_commit(self, name: str) -> str | None:
        return self._resolve(f"{name}^{{commit}}")

    def find_tree(self, sha: str) -> Tree | None:
        """The tree with this id, or of the commit with this id, if it is here."""
        found = self._resolve(f"{sha}^{{tree}}")
        return Tree(self.folder, found) if found else None

    def tree(self, sha: str) -> Tree:
        tree = self.find_tree(sha)
        if tree is None:
            self.fetch()
            tree = self.find_tree(sha)
        if tree is None:
            raise Conflict(
                f"Commit {sha[:10]} is no longer in {self.repository.name}; its branch may have been rewritten. "
                "Generate the change again.",
                code="commit_missing",
            )
        return tree

    def read_blobs(self, shas: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        return read_blobs(self.folder, shas)

    def contains(self, tip: str | None, commit: str) -> bool:
        return tip is not None and self.git("merge-base", "--is-ancestor", commit, tip, check=False).returncode == 0

    def merge_base(self, one: str, other: str) -> str:
        if found := self.git("merge-base", one, other, check=False).stdout.decode().strip():
            return found
        raise Conflict(f"Commits {one[:10]} and {other[:10]} share no history, so they cannot be merged.")

    def log(self, commit: str, limit: int, *, since: str = "") -> list[Commit]:
        """Newest first, without merges, and without what the commit `since` already holds."""
        span = [commit, *([f"^{since}"] if since else [])]
        output = self.git("log", "-z", "--no-merges", f"--max-count={limit}", "--format=%H%n%an%n%at%n%B", *span, "--")
        rows = (storable(row.decode(errors="replace")).split("\n", 3) for row in output.stdout.split(b"\0")[:-1])
        return [
            Commit(sha, author, datetime.fromtimestamp(min(int(time or 0), 2**35), UTC), message.strip())
            for sha, author, time, message in rows
        ]

    def commit(self, tree: Tree, parents: Sequence[str], message: str, author: Identity, date: datetime) -> str:
        """The same arguments give the same commit, on any machine."""
        env = {}
        for role, identity in (("AUTHOR", author), ("COMMITTER", QUAD_IDENTITY)):
            env[f"GIT_{role}_NAME"], env[f"GIT_{role}_EMAIL"] = identity.name, identity.email
            env[f"GIT_{role}_DATE"] = f"{int(date.timestamp())} +0000"
        options = [option for parent in parents for option in ("-p", parent)]
        return self.git("commit-tree", tree.sha, *options, stdin=message.encode(), env=env).stdout.decode().strip()
