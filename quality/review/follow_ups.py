"""Which follow-ups a change carries, and so where it is built and where it goes."""

from gitops.changes.approvals import Destination
from gitops.changes.services import OPEN, Base
from gitops.mirrors.mirror import Mirror
from gitops.models import Change, PullRequest
from quad.core.errors import Conflict
from quad.core.request_cache import cached_per_request
from quality.review.models import FollowUp


def _starts_afresh(change: Change) -> bool:
    """Implementing a ticket again replaces its open change, and keeps nothing of it."""
    return Change.objects.filter(pk=change.pk, suggestion__job__kind="agents.implement").exists()


@cached_per_request
def follow_ups_in(change: Change) -> list[FollowUp]:
    """Those of an open pull request that this revision, or an earlier one, was written for. Oldest first."""
    revisions = [change]
    while (earlier := revisions[-1].previous) and not _starts_afresh(revisions[-1]):
        revisions.append(earlier)
    found = FollowUp.objects.filter(change__in=revisions, pull_request__state=PullRequest.State.OPEN)
    return list(found.select_related("pull_request"))


def merged_head_of(change: Change) -> str:
    """If the change resolves a conflict, the head that it merges with the base branch."""
    return next((one.merged_head for one in reversed(follow_ups_in(change)) if one.merged_head), "")


def latest_revision(change: Change) -> Change:
    successor = change.revisions.first()
    return latest_revision(successor) if successor and not _starts_afresh(successor) else change


def waiting_change(pull_request: PullRequest) -> Change | None:
    """The follow-up that awaits review. There is only one, since each takes in the one before it."""
    last = pull_request.follow_ups.exclude(change=None).select_related("change").last()
    change = latest_revision(last.change) if last and last.change and not last.pushed_as else None
    return change if change and change.state in (*OPEN, Change.State.PUSHING) else None


def follow_up_base(change: Change) -> Base | None:
    """Where a follow-up would start if it were made now; None for any other change."""
    if not (follow_ups := follow_ups_in(change)):
        return None
    pull_request = follow_ups[-1].pull_request
    branch = pull_request.base_branch if merged_head_of(change) else pull_request.head_branch
    head = Mirror(change.repository).branch_head(branch)
    return Base(change.repository, branch, head) if head else None


def follow_up_destination(change: Change) -> Destination | None:
    if not (follow_ups := follow_ups_in(change)):
        return None
    return Destination(follow_ups[-1].pull_request.head_branch, may_exist=True, merged_head=merged_head_of(change))


def require_resolution_current(change: Change) -> None:
    """The caller has fetched. Rebasing cannot fix this: it moves the other parent."""
    destination = follow_up_destination(change)
    if not (destination and destination.merged_head) or change.state == Change.State.PUSHING:
        return
    if Mirror(change.repository).branch_head(destination.branch) != destination.merged_head:
        raise Conflict(
            f"{destination.branch} has moved since this conflict was resolved. Reject this change, and prepare the "
            "follow-up again.",
            code="resolution_outdated",
        )
