"""Reads one pull request from its forge. Webhooks and polls both end here, so their order does not matter."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace

from django.db import transaction
from django.utils import timezone

from gitops.forges import Denied, Forge, ForgeFeedback, ForgePullRequest, forge_for
from gitops.git.commands import GitError
from gitops.mirrors.mirror import Mirror
from gitops.mirrors.pull_commits import clean_merge_result, head_tree
from gitops.models import Feedback, PullRequest, Repository
from gitops.pull_requests.storage import record_checks, record_conflict, record_feedback, record_new, record_state
from quad.core.errors import Conflict
from quad.core.locks import exclusive

State = PullRequest.State


def sync_lock(repository: Repository) -> AbstractContextManager[None]:
    """Held from asking the forge until its answer is stored, so that an older answer never replaces a newer one."""
    return exclusive(f"pull requests {repository.job_subject}")


def _who_can_write(forge: Forge, pull_request: PullRequest, found: Sequence[ForgeFeedback]) -> dict[str, bool | None]:
    settled = pull_request.feedback.filter(kind__in=Feedback.WRITTEN, author_can_write__isnull=False)
    known = set(settled.values_list("kind", "forge_id"))
    authors = {item.author for item in found if not item.is_own and (item.kind, item.forge_id) not in known}
    return {author: forge.can_write(author) for author in authors}


def _read_checks_and_feedback(forge: Forge, pull_request: PullRequest) -> None:
    """A token that may see neither still follows the state. `quad doctor` names what it lacks."""
    with suppress(Denied):
        checks = forge.list_checks(pull_request.head_commit, pull_request.number)
        with transaction.atomic():
            record_checks(pull_request, checks)
    with suppress(Denied):
        written = forge.list_feedback(pull_request.number)
        can_write = _who_can_write(forge, pull_request, written)
        with transaction.atomic():
            record_feedback(pull_request, written, can_write)


def _check_conflicts(pull_request: PullRequest) -> None:
    """git answers at once and for nothing, where a forge may take minutes to notice that the base has moved."""
    with suppress(Conflict, GitError):  # The head has just moved, or cannot be fetched. The next reading tries again.
        head_tree(pull_request)
        mirror = Mirror(pull_request.repository)
        base = mirror.branch_head(pull_request.base_branch)
        checked = f"{base} {pull_request.head_commit}"
        if base and checked != pull_request.conflicts_checked:
            has_conflicts = clean_merge_result(mirror, base, pull_request.head_commit) is None
            with transaction.atomic():
                record_conflict(pull_request, has_conflicts, checked)


def recheck_conflicts(pull_request: PullRequest) -> None:
    with sync_lock(pull_request.repository):
        pull_request.refresh_from_db(fields=["state", "head_commit", "base_branch", "conflicts_checked"])
        if pull_request.state == State.OPEN:
            _check_conflicts(pull_request)


def with_pushed_head(repository: Repository, found: ForgePullRequest, pushed: str | None) -> ForgePullRequest:
    """A forge takes some seconds to notice a push, and until then tells of the head before it."""
    if not pushed or pushed == found.head_commit or found.state != State.OPEN or found.is_from_fork:
        return found
    mirror = Mirror(repository)
    if mirror.branch_head(found.head_branch) != pushed or not mirror.contains(pushed, found.head_commit):
        return found
    return replace(found, head_commit=pushed, mergeable=None, obstacle="")


def _read(repository: Repository, number: int, known: PullRequest | None) -> PullRequest:
    forge, started = forge_for(repository), timezone.now()
    found = with_pushed_head(repository, forge.get_pull_request(number), known.head_commit if known else None)
    with transaction.atomic():
        pull_request = known or record_new(repository, found, is_external=True)
        record_state(pull_request, found)
    if repository.is_hosted:
        _read_checks_and_feedback(forge, pull_request)
    if pull_request.state == State.OPEN:
        _check_conflicts(pull_request)
    pull_request.read_at, pull_request.changed_at = started, found.changed_at
    pull_request.save(update_fields=["read_at", "changed_at"])
    return pull_request


def read_pull_request(repository: Repository, number: int) -> PullRequest:
    """Whether or not QUAD has seen it before. On plain git, the caller has fetched."""
    with sync_lock(repository):
        return _read(repository, number, repository.pull_requests.filter(number=number).first())


def refresh_pull_request(pull_request: PullRequest) -> None:
    """As `read_pull_request`, in place."""
    with sync_lock(pull_request.repository):
        _read(pull_request.repository, pull_request.number, pull_request)
