"""Access to a repository's remote: its URL, credentials and error messages."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from django.conf import settings

from gitops.git.commands import GitError, basic_credentials, error_summary, git_version, run_git
from gitops.models import Repository
from quad.core.errors import Forbidden
from quad.security.addresses import require_public_address

LISTING_SECONDS = 60
_MIRRORED = ("refs/heads/*", "refs/tags/*")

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
]
_OUTAGE = re.compile(
    r"resolve host|(failed to|couldn.t|could not|unable to) connect|connection (refused|reset|closed)|timed out|"
    r"unreachable|no route to host|empty reply|hung up unexpectedly|early EOF|too slow|(error:|HTTP) 5\d\d",
    re.IGNORECASE,
)
# Bitbucket Cloud takes each kind of token only under its own user name.
_BITBUCKET_USERS = {"ATCTT": "x-token-auth", "ATATT": "x-bitbucket-api-token-auth"}


class RemoteUnavailable(GitError):
    """It could not be reached, or answered with a server error."""


def is_web_url(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def is_local(url: str) -> bool:
    return url.startswith(("/", "file://"))


def as_url(address: str) -> str:
    """A path and `host:path` are short for URLs."""
    if address.startswith("/"):
        return f"file://{address}"
    found = re.fullmatch(r"([^/:]+):(?!//)/?(.*)", address)
    return f"ssh://{found[1]}/{found[2]}" if found else address


def require_allowed(repository: Repository) -> list[str]:
    """Return the IP addresses that git may connect to. The operator's choice may have any, and gives none."""
    if repository.operator_approved:
        return []
    if not is_web_url(repository.url):
        raise Forbidden(
            "A local path or an ssh address uses this server's own files and keys, so only its operator may connect "
            "one. Use an https URL with a token, or ask the operator.",
            code="private_address",
            field="url",
        )
    if repository.api_url:
        require_public_address(repository.api_url)
    return require_public_address(repository.url)


def _pinned(url: str, addresses: list[str]) -> str:
    """A value for http.curloptResolve, so that git does not ask DNS again and get another answer."""
    if git_version() < (2, 37):  # An older one would ignore it.
        raise GitError(
            "This server's git is too old to keep to the address that QUAD checked. Ask the operator to install "
            "git 2.37 or later, or to connect this repository.",
            code="git_too_old",
        )
    parts = urlsplit(url)
    # curl may spell an unusual name differently, and would then pass over the entry. A star stands for any name.
    host = parts.hostname if re.fullmatch(r"[a-z0-9.-]*[a-z0-9]", parts.hostname or "") else "*"
    port = parts.port or (443 if parts.scheme == "https" else 80)
    return f"{host}:{port}:" + ",".join(f"[{address}]" if ":" in address else address for address in addresses)


@dataclass(frozen=True)
class Listing:
    default_branch: str
    branches: dict[str, str]
    tags: dict[str, str]


class Remote:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository

    def list_branches(self) -> Listing:
        with tempfile.TemporaryDirectory(dir=settings.CACHE_FOLDER) as nowhere:
            output = self._run(Path(nowhere), "ls-remote", ["--symref"], ["HEAD", *_MIRRORED], LISTING_SECONDS)
        default = re.search(r"^ref: refs/heads/(.+)\tHEAD$", output, re.MULTILINE)
        heads = re.findall(r"^([0-9a-f]+)\trefs/heads/(.+)$", output, re.MULTILINE)
        tags = re.findall(r"^([0-9a-f]+)\trefs/tags/([^^\n]+)$", output, re.MULTILINE)
        return Listing(
            default[1] if default else "", {name: sha for sha, name in heads}, {name: sha for sha, name in tags}
        )

    def fetch_into(self, folder: Path, *other_refs: str) -> None:
        refs = [f"+{ref}:{ref}" for ref in (*_MIRRORED, *other_refs)]
        # Either way, the mirror gets as much history as the remote has. With neither, git skips a shallow one's refs.
        depth = "--unshallow" if (folder / "shallow").exists() else "--update-shallow"
        self._run(folder, "fetch", ["--quiet", "--prune", "--no-tags", depth], refs)

    def fetch_commit_into(self, folder: Path, commit: str) -> None:
        self._run(folder, "fetch", ["--quiet", "--no-tags", "--update-shallow"], [f"{commit}:refs/pinned/{commit}"])

    def push(self, folder: Path, commit: str, branch: str) -> None:
        """Never forced: the remote accepts it only if the branch is new or the commit continues it."""
        self.repository.require_active()
        self._run(folder, "push", ["--quiet"], [f"{commit}:refs/heads/{branch}"])

    def delete_branch(self, folder: Path, branch: str, head: str) -> None:
        """The remote refuses unless the branch is still at `head`."""
        self.repository.require_active()
        ref = f"refs/heads/{branch}"
        self._run(folder, "push", ["--quiet", f"--force-with-lease={ref}:{head}"], [f":{ref}"])

    def token(self) -> str:
        repository = self.repository
        return str(repository.forge_class(repository).git_token()) if repository.is_app else repository.token.reveal()

    def user(self) -> str:
        """The name that goes with the token. Empty for the usual one, which GitHub, GitLab and Gitea all take."""
        repository = self.repository
        if repository.is_hosted:
            return ""
        if urlsplit(as_url(repository.url)).hostname == "bitbucket.org":
            return _BITBUCKET_USERS.get(repository.token.reveal()[:5]) or repository.git_user or "x-token-auth"
        return repository.git_user

    def _run(self, folder: Path, verb: str, options: list[str], refs: list[str], timeout: int | None = None) -> str:
        addresses = require_allowed(self.repository)
        url, token = self.repository.url, self.token()
        config = {"http.lowSpeedLimit": "1", "http.lowSpeedTime": "60"}
        if token and is_web_url(url):
            config[f"http.{url}.extraHeader"] = f"Authorization: Basic {basic_credentials(token, self.user())}"
        env = {}
        if not self.repository.operator_approved:
            config["http.followRedirects"] = "false"
            config["http.curloptResolve"] = _pinned(url, addresses)
            env["HOME"] = str(folder)  # Or git would offer the passwords in the server's own .netrc.
        if is_local(url):
            # The operator chose this folder, whoever owns it. If it has a clean work tree, a merge updates that too.
            trusting = "git -c safe.directory='*' -c receive.denyCurrentBranch=updateInstead"
            program = "receive-pack" if verb == "push" else "upload-pack"
            options = [*options, f"--{program}={trusting} {program}"]
        try:
            done = run_git(
                folder, verb, *options, "--", url, *refs, config=config, env=env, timeout=timeout, check=False
            )
        except GitError as error:  # It did not finish in time.
            raise RemoteUnavailable(error.message) from None
        if done.returncode:
            said = error_summary(done.stderr.replace(token.encode(), b"[secret]") if token else done.stderr)
            advice = next((words for sign, words in _EXPLANATIONS if re.search(sign, said, re.I)), "")
            kind = RemoteUnavailable if not advice and _OUTAGE.search(said) else GitError
            if kind is RemoteUnavailable:
                advice = "The remote could not be reached, or is not working. Check the URL and the network."
            doing, code = ("push to", "push_failed") if verb == "push" else ("read", "repository_unreachable")
            message = f"Could not {doing} {self.repository.name}. {advice or 'Try again.'} git said: {said}"
            raise kind(message, code=code)
        return done.stdout.decode(errors="replace")
