"""The changes to a repository's memory that its branch does not have yet."""

from dataclasses import dataclass

from gitops.mirrors.mirror import Mirror
from gitops.models import Change, PullRequest, Repository
from quality.review.memory_entries import ENTRIES_TITLE, REFRESH_TITLE, SCAFFOLD_TITLE

MAX_LISTED = 20


@dataclass(frozen=True)
class Unmerged:
    change: Change
    pull_request: PullRequest | None = None


def _after_approval(change: Change, repository: Repository) -> Unmerged | None:
    """None once it is merged, its pull request is closed, or its branch is gone."""
    approval, mirror = change.approval, Mirror(repository)
    of_branch = repository.pull_requests.filter(head_branch=approval.branch)
    # A branch's name can be used again, so one that ended before the approval was another change's.
    pull_request = of_branch.exclude(closed_at__lt=approval.approved_at).order_by("created_at").first()
    if pull_request:
        return Unmerged(change, pull_request) if pull_request.state == PullRequest.State.OPEN else None
    is_on_its_branch = mirror.contains(mirror.branch_head(approval.branch), approval.commit_sha)
    is_merged = mirror.contains(repository.head_commit, approval.commit_sha)
    return Unmerged(change) if is_on_its_branch and not is_merged else None


def unmerged_changes(repository: Repository) -> list[Unmerged]:
    states = (Change.State.PROPOSED, Change.State.PUSHING, Change.State.APPROVED)
    titles = (SCAFFOLD_TITLE, REFRESH_TITLE, ENTRIES_TITLE)
    changes = repository.changes.filter(title__in=titles, state__in=states, tickets=None).select_related("approval")
    found = (
        _after_approval(change, repository) if change.state == Change.State.APPROVED else Unmerged(change)
        for change in changes[:MAX_LISTED]
    )
    return [one for one in found if one]
