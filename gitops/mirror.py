"""This machine's bare copy of a repository. It is only a cache: any process can rebuild it from the remote."""

import fcntl
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from django.conf import settings

from gitops.git import run_git
from gitops.models import Repository
from gitops.remote import Remote
from gitops.trees import Tree, read_blobs
from quad.errors import Conflict
from quad.text import storable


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

    def fetch(self, *other_refs: str) -> None:
        """Bring every branch up to date. `gitops.repositories.sync_repository` also tells the other apps."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / "fetching").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (self.folder / "fetched").exists():
                run_git(self.folder, "init", "--quiet", "--bare", "--template=")
            for left_by_a_killed_fetch in (self.folder / "refs").rglob("*.lock"):
                left_by_a_killed_fetch.unlink()
            Remote(self.repository).fetch_into(self.folder, *other_refs)
            (self.folder / "fetched").touch()

    def push(self, commit: str, branch: str) -> None:
        Remote(self.repository).push(self.folder, commit, branch)
        self.git("update-ref", f"refs/heads/{branch}", commit, check=False)  # The next fetch would do the same.

    def _resolve(self, name: str) -> str | None:
        found = self.git("rev-parse", "--verify", "--quiet", "--end-of-options", name, check=False)
        return found.stdout.decode().strip() or None

    def branches(self) -> dict[str, str]:
        rows = self.git("for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads").stdout
        return {
            name: sha for sha, _, name in (row.decode(errors="replace").partition(" ") for row in rows.splitlines())
        }

    def branch_head(self, branch: str) -> str | None:
        """As of the last fetch."""
        return self.branches().get(branch)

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
