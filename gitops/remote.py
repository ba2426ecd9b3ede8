"""Talking to a repository's real home: its address, its credentials, and its refusals in plain words."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings

from gitops.forges import forge_for
from gitops.git import GitError, basic_credentials, complaint, run_git
from gitops.models import Repository
from quad.errors import Forbidden
from quad.network import require_public_address

LISTING_SECONDS = 60

_EXPLANATIONS = [
    (
        r"Authentication failed|could not read Username|Permission denied \(|error: 40[13]|denied to",
        "The remote refused the credentials. Check the repository's token, and that it may read and write.",
    ),
    (r"Host key verification", "The ssh host is not in known_hosts for the user that runs QUAD. Add it there."),
    (r"refusing to allow .* workflow", "The token may not change workflow files. Give it the workflows permission."),
    (r"fetch first|non-fast-forward", "The branch has commits that QUAD has not seen, and it never overwrites any."),
    (r"remote rejected|hook declined", "The remote rejected the push. Lift the rule that it names, then try again."),
    (r"not found|does not appear to be a git", "There is no git repository at that address. Check the URL and token."),
    (r"resolve host|connect|timed out", "The remote could not be reached. Check the URL and the network."),
]


def is_web_url(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def is_local(url: str) -> bool:
    return url.startswith(("/", "file://"))


def require_allowed(repository: Repository) -> None:
    if repository.operator_approved:
        return
    if not is_web_url(repository.url):
        raise Forbidden(
            "A local path or an ssh address uses this server's own files and keys, so only its operator may connect "
            "one. Use an https URL with a token, or ask the operator.",
            code="private_address",
            field="url",
        )
    for url in filter(None, (repository.url, repository.api_url)):
        require_public_address(url)


@dataclass(frozen=True)
class Listing:
    default_branch: str
    branches: dict[str, str]


class Remote:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository

    def list_branches(self) -> Listing:
        with tempfile.TemporaryDirectory(dir=settings.CACHE_FOLDER) as nowhere:
            output = self._run(Path(nowhere), "ls-remote", ["--symref"], ["HEAD", "refs/heads/*"], LISTING_SECONDS)
        default = re.search(r"^ref: refs/heads/(.+)\tHEAD$", output, re.MULTILINE)
        heads = re.findall(r"^([0-9a-f]+)\trefs/heads/(.+)$", output, re.MULTILINE)
        return Listing(default[1] if default else "", {name: commit for commit, name in heads})

    def fetch_into(self, folder: Path, *other_refs: str) -> None:
        refs = [f"+{ref}:{ref}" for ref in ("refs/heads/*", *other_refs)]
        self._run(folder, "fetch", ["--quiet", "--prune", "--no-tags"], refs)

    def push(self, folder: Path, commit: str, branch: str) -> None:
        """Never forced: the remote accepts it only if the branch is new or the commit continues it."""
        self._run(folder, "push", ["--quiet"], [f"{commit}:refs/heads/{branch}"])

    def delete_branch(self, folder: Path, branch: str, head: str) -> None:
        """The remote refuses unless the branch is still at `head`."""
        ref = f"refs/heads/{branch}"
        self._run(folder, "push", ["--quiet", f"--force-with-lease={ref}:{head}"], [f":{ref}"])

    def _run(self, folder: Path, verb: str, options: list[str], refs: list[str], timeout: int | None = None) -> str:
        require_allowed(self.repository)
        url = self.repository.url
        token = forge_for(self.repository).git_token() if self.repository.is_app else self.repository.token.reveal()
        config = {"http.lowSpeedLimit": "1", "http.lowSpeedTime": "60"}
        if token and is_web_url(url):
            config[f"http.{url}.extraHeader"] = f"Authorization: Basic {basic_credentials(token)}"
        env = {}
        if not self.repository.operator_approved:
            config["http.followRedirects"] = "false"
            env["HOME"] = str(folder)  # Or git would offer the passwords in the server's own .netrc.
        if is_local(url):
            # The operator chose this folder, whoever owns it. If it has a clean work tree, a merge updates that too.
            trusting = "git -c safe.directory='*' -c receive.denyCurrentBranch=updateInstead"
            program = "receive-pack" if verb == "push" else "upload-pack"
            options = [*options, f"--{program}={trusting} {program}"]
        done = run_git(folder, verb, *options, "--", url, *refs, config=config, env=env, timeout=timeout, check=False)
        if done.returncode:
            said = complaint(done.stderr.replace(token.encode(), b"[secret]") if token else done.stderr)
            advice = next((words for sign, words in _EXPLANATIONS if re.search(sign, said, re.I)), "Try again.")
            doing, code = ("push to", "push_failed") if verb == "push" else ("read", "repository_unreachable")
            raise GitError(f"Could not {doing} {self.repository.name}. {advice} git said: {said}", code=code)
        return done.stdout.decode(errors="replace")
