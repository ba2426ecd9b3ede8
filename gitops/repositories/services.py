"""Connecting and syncing a repository."""

import re
from urllib.parse import unquote, urlsplit, urlunsplit

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from gitops.forges import forge_for
from gitops.mirrors.mirror import Mirror
from gitops.mirrors.remote import Listing, Remote, is_local, is_web_url
from gitops.models import Repository
from gitops.models.repositories import GITHUB, PLAIN_GIT
from gitops.signals import branch_moved
from quad.core.errors import Conflict, InvalidInput, QuadError, TooLarge
from quad.core.locks import exclusive
from quad.encryption import Secret
from quad.security.addresses import require_web_address

MIN_TOKEN_LENGTH = 32

_SSH_OR_GIT = re.compile(r"(ssh|git)://\w\S*|(\w[\w.-]*@)?\w[\w.-]*:(?!:|//)\S+")


def _is_stored_on_same_host(repository: Repository, url: str) -> bool:
    """The form shows the URL without its user name, so saving it again must keep that."""
    stored = Repository.objects.filter(pk=repository.pk).values_list("url", flat=True).first() or ""
    return is_web_url(stored) and urlsplit(stored).netloc == urlsplit(url).netloc


def set_url(repository: Repository, url: str) -> None:
    """Check the address's form. A password inside it becomes the token, so that it is stored encrypted."""
    url = url.strip()
    if not url.isprintable() or not (is_web_url(url) or is_local(url) or _SSH_OR_GIT.fullmatch(url)):
        raise InvalidInput(
            "That is not a git address. Give an https URL, an ssh address or an absolute path.", field="url"
        )
    if is_web_url(url):
        require_web_address(url)
        parts = urlsplit(url)
        # On its own, a short name is a user's; a long one is a token.
        token = parts.password or (parts.username if len(parts.username or "") >= MIN_TOKEN_LENGTH else "")
        if token and not repository.token:
            repository.token = Secret.of(unquote(token))
        url = urlunsplit(parts._replace(netloc=parts.netloc.rpartition("@")[2]))
        user = unquote(parts.username or "") if len(parts.username or "") < MIN_TOKEN_LENGTH else ""
        if user or not _is_stored_on_same_host(repository, url):
            repository.git_user = user if re.fullmatch(r"[\w.@+-]+", user) else ""
    repository.url = url


def set_app(repository: Repository, app_id: str, private_key: str) -> None:
    """A GitHub App takes the token's place. With no key the stored one stays, and with no ID there is no App."""
    if private_key and not app_id:
        raise InvalidInput("Give the App's ID with its private key.", field="app_id")
    if app_id and repository.forge != GITHUB:
        raise InvalidInput("Only GitHub has Apps. Choose it as the Git host, or give an access token.", field="app_id")
    if private_key or not app_id:  # In an environment variable, line breaks are often written out.
        repository.app_private_key = Secret.of(private_key.replace("\\n", "\n").replace("\r\n", "\n").strip())
    if app_id and not repository.app_private_key:
        raise InvalidInput("Give the App's private key with its ID.", field="new_app_key")
    repository.app_id = app_id
    if app_id:
        repository.token = Secret()


def guess_forge(url: str) -> str:
    """Each forge's own service is at its name and .com."""
    found = re.match(r"(?:https://|(?:ssh://)?git@)(\w+)\.com[/:]", url)
    return found[1] if found and found[1] in settings.FORGES else PLAIN_GIT


def choose_branch(repository: Repository, listing: Listing) -> str:
    if not listing.branches:
        raise Conflict(
            f"{repository.name} is empty. Push a first commit to it, then try again.", code="empty_repository"
        )
    likely = [name for name in (listing.default_branch, "main", "master") if name in listing.branches]
    branch = repository.branch or (likely or sorted(listing.branches))[0]
    if branch not in listing.branches:
        some = ", ".join(sorted(listing.branches)[:8])
        raise Conflict(
            f"{repository.name} has no branch {branch}. Choose one that it has: {some}.",
            code="branch_missing",
            field="branch",
        )
    return branch


def check_connection(repository: Repository) -> None:
    """Raise unless QUAD can read the repository and, on a forge, the token may push and open pull requests."""
    forge_for(repository).check()
    choose_branch(repository, Remote(repository).list_branches())


def _fetch(repository: Repository) -> str:
    listing, mirror = Remote(repository).list_branches(), Mirror(repository)
    repository.branch, repository.remote_default_branch = choose_branch(repository, listing), listing.default_branch
    if not mirror.folder.exists() or (mirror.branches(), mirror.tags()) != (listing.branches, listing.tags):
        mirror.fetch()
    head = mirror.branch_head(repository.branch) or listing.branches[repository.branch]
    if head != repository.head_commit and len(mirror.tree(head).entries) > settings.MAX_REPOSITORY_FILES:
        raise TooLarge(
            f"{repository.name} has more than {settings.MAX_REPOSITORY_FILES:,} files (QUAD_MAX_REPOSITORY_FILES)."
        )
    return head


def sync_repository(repository: Repository) -> str:
    """Fetch, record how that went, tell the other apps if the branch has moved, and return its head."""
    row = Repository.objects.filter(pk=repository.pk)
    with exclusive(f"sync {repository.job_subject}"):
        repository.refresh_from_db()
        repository.require_active()
        try:
            head = _fetch(repository)
        except QuadError as error:
            row.update(status=Repository.Status.FAILED, problem=error.message)
            raise
        has_moved = head != repository.head_commit
        repository.head_commit, repository.fetched_at = head, timezone.now()
        repository.status, repository.problem = Repository.Status.READY, ""
        with transaction.atomic():
            row.filter(branch="").update(branch=repository.branch)
            repository.save(update_fields=["head_commit", "fetched_at", "status", "problem", "remote_default_branch"])
            if has_moved:
                branch_moved.send(Repository, repository=repository, branch=repository.branch, commit=head)
    return head
