"""Saving a draft: as a commit that its author approves by making it, or as the next revision of a change."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field, replace

from django.db import transaction

from gitops.changes.approvals import Destination, commit_and_push, identity_of
from gitops.changes.services import Base, require_open
from gitops.drafts.branches import is_pushable, require_new
from gitops.drafts.rebasing import move_draft, vacate
from gitops.drafts.services import base_of, conflicts_in, files_in, locked_draft, store_files, tree_of_draft
from gitops.drafts.staging import require_staged, staged_paths, staged_tree
from gitops.git.trees import Tree
from gitops.mirrors.mirror import Mirror
from gitops.models import Approval, Change, EditorDraft
from gitops.repositories.branches import require_pushable
from gitops.repositories.services import sync_repository
from quad.core.errors import Conflict, InvalidInput
from quad.core.text import one_line, require_within_text_limit
from quad.jobs.running import RunningJob, Stopped
from quad.models import Membership, Role
from quality.evidence.services import start_validation
from quality.review.commit_messages import commit_message, uses_sign_off
from quality.review.drafts import Draft
from quality.review.submission import submit_change
from quality.validation.findings import Kind
from quality.validation.services import validate_and_store
from tickets.models import Ticket
from tickets.selectors.access import access_ticket
from tickets.services import record_history, start_work

# Nobody else reviews a commit before it is pushed, and a pushed secret cannot be taken back.
KINDS_TO_CONFIRM = (Kind.SECRET, Kind.SYNTAX_ERROR)


@dataclass(frozen=True)
class CommitOptions:
    message: str
    new_branch: str = ""
    ticket_key: str = ""
    despite_findings: bool = False
    include_ignored: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)

    def staged_in(self, draft: EditorDraft) -> set[str]:
        return staged_paths(draft, self.left_out, self.include_ignored)


def _require_ready(draft: EditorDraft, staged: set[str]) -> None:
    require_staged(draft, staged)
    if unresolved := sorted(conflicts_in(draft) & staged):
        raise Conflict(f"Resolve the conflict markers in {', '.join(unresolved)} first.", code="unresolved")


def _ticket_named(draft: EditorDraft, actor: Membership, key: str) -> Ticket | None:
    ticket = access_ticket(actor, key) if key else None
    if ticket and ticket.repository_id != draft.repository_id:
        raise InvalidInput(f"{ticket.key} belongs to {ticket.repository}, not to {draft.repository}.")
    return ticket


def require_may_commit(draft: EditorDraft, actor: Membership, options: CommitOptions) -> None:
    actor.require(Role.DEVELOPER)
    draft.repository.require_active()
    if draft.change:
        raise InvalidInput("This draft edits a change under review. Save it as a revision instead.")
    _require_ready(draft, options.staged_in(draft))
    require_within_text_limit(options.message, "commit message")
    if not one_line(options.message):
        raise InvalidInput("Write a commit message first.")
    if not (options.new_branch or is_pushable(draft.repository, draft.branch)):
        raise InvalidInput(f"QUAD does not commit to {draft.branch}. Name a new branch.", code="default_branch")
    if options.new_branch:
        require_pushable(draft.repository, options.new_branch)
    _ticket_named(draft, actor, options.ticket_key)


def _destination(draft: EditorDraft, new_branch: str) -> Destination:
    if new_branch not in ("", draft.branch):
        require_new(draft.repository, new_branch)
        vacate(draft, new_branch)
        return Destination(new_branch, is_chosen=True)
    if (Mirror(draft.repository).branch_head(draft.branch) or draft.repository.head_commit) != draft.base_commit:
        raise Conflict(
            f"{draft.branch} has moved since your draft began, so nothing was committed. Update your draft first.",
            code="branch_moved",
        )
    return Destination(draft.branch, may_exist=True)


def _require_no_serious_findings(base: Base, tree: Tree) -> None:
    findings = validate_and_store(base.repository, base.tree(), tree)
    if alarming := [asdict(found) for found in findings if found.kind in KINDS_TO_CONFIRM]:
        raise Conflict("Nothing was committed, because of these findings.", code="findings", findings=alarming)


def _submit(job: RunningJob, draft: EditorDraft, options: CommitOptions) -> Change:
    subject, _, body = options.message.strip().partition("\n")
    with locked_draft(draft):
        _require_ready(draft, staged := options.staged_in(draft))
        base, tree = base_of(draft), staged_tree(draft, staged)
    if not options.despite_findings:
        _require_no_serious_findings(base, tree)
    written = Draft(tree, explanation=body.strip(), commit_message=options.message.strip())
    with ExitStack() as until_recorded:

        @contextmanager
        def writing() -> Iterator[None]:
            """The transaction stays open for `saved_as`, without which a rerun would not find the change."""
            until_recorded.enter_context(locked_draft(draft))
            until_recorded.enter_context(job.writing())
            yield

        change = submit_change(base, written, subject, actor=job.actor, by_hand=True, writing=writing)
        draft.saved_as = change
        draft.save(update_fields=["saved_as"])
    return change


def _message(change: Change, ticket: Ticket | None, actor: Membership) -> str:
    author = identity_of(actor.user)
    signature = f"{author.name} <{author.email}>"
    trailers = {
        "Ticket": ticket.key if ticket else "",
        "Approved-by": signature,
        "Signed-off-by": signature if uses_sign_off(change.repository, change.base_commit) else "",
    }
    return commit_message(change.title, change.explanation, trailers, as_typed=True)


def _withdraw(change: Change, draft: EditorDraft) -> None:
    """Its edits are still in the draft, so it must not await a review."""
    reason = "It was saved in the editor, but was not pushed."
    Change.objects.filter(pk=change.pk).update(state=Change.State.SUPERSEDED, state_reason=reason)
    with locked_draft(draft):
        if draft.saved_as == change:  # A worker that took the job over may have saved it again.
            draft.saved_as = None


def _go_on_from(change: Change, draft: EditorDraft, actor: Membership, ticket: Ticket | None) -> None:
    """What was left out, or typed while the commit was being pushed, stays in the draft."""
    approval = change.approval
    with locked_draft(draft):
        paths = {path for both in change.files.values_list("path", "old_path") for path in both}
        files = files_in(tree_of_draft(draft), paths.union(draft.files.values_list("path", flat=True)))
        with transaction.atomic():
            move_draft(draft, Base(draft.repository, approval.branch, approval.commit_sha))
            store_files(draft, files, conflicts=conflicts_in(draft))
            start_validation(change, actor)
            if ticket:
                ticket.changes.add(change)
                start_work(ticket=ticket, actor=actor)
                record_history(ticket, actor, f"committed {approval} from the editor")


def _finish_earlier_try(draft: EditorDraft, actor: Membership, ticket: Ticket | None) -> Change | None:
    """A push can land without its answer arriving, and a worker can die after it. Return the change if so."""
    change, mirror = draft.saved_as, Mirror(draft.repository)
    if change is None or (change.state == Change.State.APPROVED and change.base_commit != draft.base_commit):
        return None
    approval = Approval.objects.filter(change=change).first()
    if not (approval and mirror.contains(mirror.branch_head(approval.branch), approval.commit_sha)):
        if change.state != Change.State.APPROVED:
            _withdraw(change, draft)
        return None
    commit_and_push(change=change, actor=actor, destination=Destination(approval.branch), message=approval.message)
    change.refresh_from_db()
    if change.base_commit == draft.base_commit:
        _go_on_from(change, draft, actor, ticket)
    return change


def commit_draft(job: RunningJob, draft: EditorDraft, options: CommitOptions) -> Change:
    """Make exactly one commit, however often this runs. Its tests run afterwards."""
    actor, ticket = job.actor, _ticket_named(draft, job.actor, options.ticket_key)
    sync_repository(draft.repository)
    finished, last = _finish_earlier_try(draft, actor, ticket), draft.saved_as
    if last and (last.created_at >= job.row.created_at or (finished and not options.staged_in(draft))):
        return last
    require_may_commit(draft, actor, options)
    destination = _destination(draft, options.new_branch)
    change = _submit(job, draft, options)
    try:
        job.report(f"Pushing to {destination.branch}")
        commit_and_push(change=change, actor=actor, destination=destination, message=_message(change, ticket, actor))
    except (Exception, Stopped):
        if change.state == Change.State.PROPOSED:  # Otherwise nobody knows yet whether it landed.
            _withdraw(change, draft)
        raise
    _go_on_from(change, draft, actor, ticket)
    return change


def save_revision(
    *,
    draft: EditorDraft,
    actor: Membership,
    note: str = "",
    left_out: Collection[str] = (),
    include_ignored: Collection[str] = (),
) -> Change:
    """Unlike a commit, this approves nothing: the new revision is tested and reviewed like the one before."""
    actor.require(Role.DEVELOPER)
    draft.repository.require_active()
    require_within_text_limit(note, "note")
    with locked_draft(draft):
        if (change := draft.change) is None:
            raise InvalidInput("This draft is on a branch. Commit it instead.")
        require_open(change)
        _require_ready(draft, staged := staged_paths(draft, left_out, include_ignored))
        edited = replace(Draft.of(change), tree=staged_tree(draft, staged))
        note = f"Edited by {actor}. {one_line(note)}".strip()
        revision = submit_change(
            Base.of(change), edited, change.title, actor=actor, previous=change, note=note, by_hand=True
        )
        with transaction.atomic():
            move_draft(draft, Base.above(revision))
            draft.files.filter(path__in=staged).delete()
            start_validation(revision, actor)
    return revision
