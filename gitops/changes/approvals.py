"""Turns an approved change into exactly one commit on the remote, however often it is tried."""

from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone

from gitops.changes.services import lock_change, require_open, tree_of
from gitops.mirrors.mirror import Identity, Mirror
from gitops.models import Approval, Change
from gitops.repositories.branches import require_pushable, unused
from quad.accounts import audit
from quad.core.errors import Conflict, QuadError
from quad.core.locks import exclusive
from quad.core.text import one_line
from quad.models import Membership, User

State = Change.State


@dataclass(frozen=True)
class Destination:
    branch: str
    is_chosen: bool = False  # A person named it, so QUAD may not pick a free name instead.
    may_exist: bool = False
    # The branch's head, for a change that is built on another branch and merges that one into it.
    merged_head: str = ""


def identity_of(user: User) -> Identity:
    name = one_line(user.name.replace("<", "").replace(">", "")).strip(" .,:;\"'\\")
    return Identity(name or user.email, user.email)


def require_approvable(change: Change) -> None:
    if change.state == State.STALE:
        raise Conflict(f"This change is stale. {change.state_reason} Rebase or regenerate it.", code="change_stale")
    if change.state not in (State.PUSHING, State.APPROVED):
        require_open(change)
    if change.parent and change.parent.state != State.APPROVED:
        raise Conflict(
            f"This change is built on “{change.parent.title}”. Approve that one first.", code="parent_not_approved"
        )


def _free_branch(mirror: Mirror, destination: Destination, parent_commit: str) -> str:
    branches = mirror.branches()
    head = branches.get(destination.branch)
    # A branch that merely lags behind would be given commits that nobody approved for it.
    if head is None or (destination.may_exist and head == parent_commit):
        return destination.branch
    if not (destination.is_chosen or destination.may_exist):
        return unused(destination.branch, branches)
    reason = "is not at the commit that this change builds on" if destination.may_exist else "already exists"
    raise Conflict(
        f"The branch {destination.branch} {reason}, and QUAD never overwrites commits. "
        "Rebase the change, or choose another branch name.",
        code="branch_taken",
    )


def _record(
    change: Change, actor: Membership, destination: Destination, message: str, reason: str, verdict: str
) -> Approval:
    mirror, author = Mirror(change.repository), identity_of(actor.user)
    parent_commit = change.parent.approval.commit_sha if change.parent else change.base_commit
    if not mirror.is_on_a_branch(change.base_commit):
        # Pushing would bring back history that someone has taken out on purpose.
        raise Conflict(
            f"The commit that this change builds on is no longer on any branch of {change.repository}. Rebase it.",
            code="base_gone",
        )
    parents = list(filter(None, (destination.merged_head, parent_commit)))
    branch = _free_branch(mirror, destination, parents[0])
    earlier = Approval.objects.filter(change=change, approver=actor.user, message=message).first()
    date = earlier.approved_at if earlier else timezone.now()
    fields = {
        "approver": actor.user,
        "author_name": author.name,
        "author_email": author.email,
        "approved_at": date,
        "branch": branch,
        "parent_commit": parent_commit,
        "message": message,
        "commit_sha": mirror.commit(tree_of(change), parents, message, author, date),
        "override_reason": reason,
        "verdict": verdict,
    }
    with transaction.atomic():
        require_approvable(lock_change(change))
        _set_state(change, State.PUSHING)
        return Approval.objects.update_or_create(change=change, defaults=fields)[0]


def _set_state(change: Change, state: Change.State) -> None:
    change.state = state
    change.save(update_fields=["state"])


def _has_landed(mirror: Mirror, approval: Approval) -> bool:
    """A push can succeed without its answer arriving."""
    return mirror.contains(mirror.branch_head(approval.branch), approval.commit_sha)


def _push(mirror: Mirror, approval: Approval) -> None:
    try:
        mirror.push(approval.commit_sha, approval.branch)
    except QuadError as refusal:
        try:
            mirror.fetch()
        except QuadError:
            raise refusal from None  # Nobody knows whether it landed, so the change can only be approved again.
        if not _has_landed(mirror, approval):
            _set_state(approval.change, State.PROPOSED)
            raise


def commit_and_push(
    *,
    change: Change,
    actor: Membership,
    destination: Destination,
    message: str,
    override_reason: str = "",
    verdict: str = "",
    is_automatic: bool = False,
) -> Approval:
    """The caller has fetched, and has checked that this person may approve this change."""
    mirror = Mirror(change.repository)
    with exclusive(f"push {change.repository.job_subject}"):
        change.refresh_from_db()
        approval = Approval.objects.filter(change=change).first()
        if approval and change.state == State.APPROVED:
            return approval
        require_approvable(change)
        if approval is None or not _has_landed(mirror, approval):
            require_pushable(change.repository, destination.branch)
            approval = _record(change, actor, destination, message, override_reason, verdict)
            _push(mirror, approval)
        with transaction.atomic():
            _set_state(change, State.APPROVED)
            overriding = f"; override: {approval.override_reason}" if approval.override_reason else ""
            if is_automatic:
                detail = f"{approval}; requested by {actor.user.email}, and approved by nobody"
                audit.record(actor.organization, "change.pushed_as_draft", change, detail)
            else:
                audit.record(actor, "change.approved", change, f"{approval}{overriding}")
    change.approval = approval
    return approval
