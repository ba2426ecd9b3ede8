"""What a reviewer can do to a change with no model: comment, drop a part, rebase, reject."""

from dataclasses import replace

from django.db import transaction
from django.utils import timezone

from gitops.changes.diffs import FileDiff
from gitops.changes.revisions import newest_revision
from gitops.changes.services import Base, close_change, mark_stale, rebased_tree, require_open
from gitops.git.merging import MergeConflict
from gitops.git.trees import Tree
from gitops.models import Change, ChangeFile, LineComment, PullRequest
from gitops.repositories.services import sync_repository
from quad.accounts import audit
from quad.core.errors import Conflict, InvalidInput
from quad.core.text import require_within_text_limit, storable
from quad.models import Membership, Role
from quality.evidence.services import start_validation
from quality.review.bases import current_base, pending_changes, unmerged_approvals
from quality.review.drafts import Draft
from quality.review.submission import submit_change
from quality.review.unsent_text import REQUEST, forget_text
from tickets.models import Status, Ticket
from tickets.services import family_of, record_history, update_ticket


def comment_on_line(*, file: ChangeFile, side: str, line: int, body: str, actor: Membership) -> LineComment:
    actor.require(Role.DEVELOPER)
    require_open(newest_revision(file.change))  # One that was begun before a new revision carries over to it.
    require_within_text_limit(body, "comment")
    if not body.strip():
        raise InvalidInput("Write something first.")
    return LineComment.objects.create(file=file, side=side, line=line, body=storable(body.strip()), author=actor.user)


def resolve_comment(*, comment: LineComment, actor: Membership, is_resolved: bool) -> None:
    actor.require(Role.DEVELOPER)
    comment.is_resolved = is_resolved
    comment.answered_in = comment.answered_in if is_resolved else None
    comment.save(update_fields=["is_resolved", "answered_in"])


@transaction.atomic
def reject_change(*, change: Change, actor: Membership, reason: str = "") -> None:
    actor.require(Role.DEVELOPER)
    require_within_text_limit(reason, "reason")
    close_change(change, Change.State.REJECTED, f"Rejected by {actor}. {reason}".strip())
    audit.record(actor, "change.rejected", change, reason)
    forget_text(change=change, actor=actor, fields=[REQUEST])
    for ticket in change.tickets.all():
        record_history(ticket, actor, f"rejected the change{': ' + storable(reason) if reason else ''}")


@transaction.atomic
def abandon_approved_work(*, ticket: Ticket, actor: Membership) -> None:
    """Forget what has been pushed for the ticket, so that its next change starts from the repository's own branch.

    This is the way out of a pull request that has come to conflict. Nothing on the remote is touched.
    """
    actor.require(Role.DEVELOPER)
    family, reason = family_of(ticket), f"{actor} started the ticket over. Its branch was left as it was."
    abandoned = Change.objects.filter(approval__in=unmerged_approvals(family))
    abandoned.update(state=Change.State.SUPERSEDED, state_reason=reason)
    mark_stale(pending_changes(family), "It was built on work that has been abandoned.")
    for pull_request in PullRequest.objects.filter(tickets__in=family, state=PullRequest.State.OPEN).distinct():
        pull_request.tickets.clear()
        if not pull_request.forge_url:  # A forge's is closed there, by a person.
            pull_request.state, pull_request.closed_at = PullRequest.State.CLOSED, timezone.now()
            pull_request.save()
    for reopened in family:
        if reopened.status == Status.IN_REVIEW:
            update_ticket(ticket=reopened, actor=actor, status=Status.IN_PROGRESS)
    record_history(family[0], actor, "started over")
    audit.record(actor, "ticket.started_over", family[0])


def submit_revision(change: Change, base: Base, tree: Tree, *, actor: Membership, note: str) -> Change:
    """The same change with another tree. Its evidence starts afresh, because evidence belongs to a tree."""
    actor.require(Role.DEVELOPER)
    change.repository.require_active()
    draft = replace(Draft.of(change), tree=tree)
    revision = submit_change(base, draft, change.title, actor=actor, previous=change, note=note, by_hand=True)
    start_validation(revision, actor)
    return revision


def drop_part(*, file: ChangeFile, hunk_number: int | None, actor: Membership) -> Change:
    """Take one hunk out of the change or, with no number, the whole file."""
    change, base, diff = file.change, Base.of(file.change), FileDiff(file)
    tree = Draft.of(change).tree
    if hunk_number is None:
        tree = tree.with_entries({file.path: None, file.old_path: base.tree().entries.get(file.old_path)})
        what = file.path
    elif file.mode and file.old_mode and 0 <= hunk_number < len(diff.hunks):
        hunk = diff.hunks[hunk_number]
        tree = tree.with_files({file.path: diff.content_without(hunk)})
        what = f"the hunk at line {hunk.new.start + 1} of {file.path}"
    else:
        raise InvalidInput(f"{file.path} has no such hunk. Reload the page.")
    return submit_revision(change, base, tree, actor=actor, note=f"{actor} dropped {what}.")


def tree_on(change: Change, base: Base) -> Tree:
    try:
        return rebased_tree(change, base)
    except MergeConflict as conflict:
        message = f"The change conflicts with {base.branch} in {conflict.summary}. Regenerate it on the new code."
        raise Conflict(message, code="base_conflict", **conflict.details) from conflict


def rebase_change(*, change: Change, actor: Membership) -> Change:
    sync_repository(change.repository)
    base = current_base(change)
    onto = f"“{base.parent.title}”" if base.parent else f"{base.branch} at {base.commit[:10]}"
    return submit_revision(change, base, tree_on(change, base), actor=actor, note=f"Rebased onto {onto}.")
