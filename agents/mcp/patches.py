"""Takes another agent's patch to review by the path of a model's change, with no model call."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from agents.mcp.privacy import Redactor
from gitops.changes.services import Base, files_between, tree_of
from gitops.git.trees import Tree
from gitops.mirrors.mirror import Mirror
from gitops.models import Change, ChangeFile, Repository
from gitops.patches.applying import PatchConflict, apply_patch
from gitops.patches.parsing import Patch, PatchRefused
from gitops.repositories.services import sync_repository
from quad.core.errors import Conflict, Forbidden, InvalidInput, NotFound
from quad.core.text import counted, one_line
from quad.jobs.running import RunningJob
from quad.models import Membership
from quad.notifications.services import notify
from quad.security.masking import adds_placeholder
from quality.evidence.services import evidence_for, prove
from quality.evidence.test_tampering import RedAttempt
from quality.evidence.verdicts import Verdict
from quality.gates.outputs import output_of
from quality.gates.trail import Trail
from quality.review.bases import base_for, current_base
from quality.review.drafts import Draft
from quality.review.submission import Origin, submit_change
from tickets.models import Status, Ticket
from tickets.services import start_work

JOB_KIND = "agents.verify_patch"
MAX_TITLE_LENGTH = 250


@dataclass(frozen=True)
class Submission:
    repository: Repository
    patch: Patch
    base: str
    title: str
    explanation: str
    ticket: Ticket | None
    previous: Change | None


def is_from_a_patch(change: Change) -> bool:
    return Change.objects.filter(pk=change.pk, suggestion__job__kind=JOB_KIND).exists()


def change_to_replace(actor: Membership, ticket: Ticket | None, named: Change | None) -> Change | None:
    """A ticket has one open change. Unless that is the person's own earlier patch, the caller has to name it."""
    if named and not named.is_open:
        newer = named.revisions.first()
        cure = f"Its next revision is {newer.pk}." if newer else "Leave `replaces` out."
        raise Conflict(f"That change is already {named.state}. {cure}", code=f"change_{named.state}")
    if named and ticket and named.tickets.exclude(pk=ticket.pk).exists():
        raise InvalidInput(f"That change is for another ticket than {ticket.key}. Leave one of the two out.")
    current = next((change for change in ticket.changes.all() if change.is_open), None) if ticket else None
    if current and current != named and (named or current.created_by != actor.user or not is_from_a_patch(current)):
        raise Conflict(
            f"{ticket} has a change that awaits review. To put the patch in its place, set `replaces` to {current.pk}. "
            "To keep both, leave `ticket` out.",
            code="ticket_has_change",
        )
    return named or current


def _named_base(repository: Repository, name: str) -> Base:
    mirror = Mirror(repository)
    branches = mirror.branches()
    if (branch := name if name in branches else name.removeprefix("origin/")) in branches:
        return Base(repository, branch, branches[branch])
    is_an_id = 4 <= len(name) <= 64 and not name.lower().strip("0123456789abcdef")
    commit = mirror.find_commit(name) if is_an_id or name in mirror.tags() else None
    for branch in dict.fromkeys([repository.branch, *branches]) if commit else ():
        if commit and mirror.contains(branches.get(branch), commit):
            return Base(repository, branch, commit)
    raise InvalidInput(
        f"The base {name[:100]} is no branch of {repository.name}, and no commit or tag on one. "
        f"Push it first, or diff against origin/{repository.branch}.",
        code="unknown_base",
    )


def _base_of(submission: Submission) -> Base:
    if name := submission.base or submission.patch.base_commit:
        return _named_base(submission.repository, name)
    if submission.previous:
        return current_base(submission.previous)
    return base_for(submission.ticket) if submission.ticket else Base.head_of(submission.repository)


def _require_editable(redactor: Redactor, path: str) -> None:
    """A conflict would tell what the file holds, and a copy or a rename would expose it."""
    if redactor.hides(path):
        raise Forbidden(
            f"The team does not let outside models see or change {path}. Take it out of the patch.", code="restricted"
        )


def _patched(base: Base, patch: Patch) -> Tree:
    try:
        return apply_patch(base.tree(), patch, partial(_require_editable, Redactor(base.repository)))
    except PatchConflict as conflict:
        onto = f"the unmerged change {base.parent.pk}" if base.parent else f"{base.branch} at {base.commit[:10]}"
        raise PatchConflict(
            f"The patch does not apply to {onto}. {conflict.message} "
            "Rebase it, or set `base` to the commit that it was made from."
        ) from conflict


def _require_no_placeholder(files: list[ChangeFile]) -> None:
    for file in files:
        if adds_placeholder(*(bytes(side).decode(errors="replace") for side in (file.old_content, file.content))):
            raise PatchRefused(
                f"{file.path}: the patch writes the placeholder of a masked secret. Leave that line as it is, "
                "or refer to the setting that holds the value."
            )


def _title(submission: Submission, files: list[ChangeFile]) -> str:
    previous, ticket = submission.previous, submission.ticket
    titles = (
        submission.title,
        submission.patch.commits[0].subject,
        previous.title if previous and is_from_a_patch(previous) else "",
        ticket.title if ticket else "",
        f"Update {files[0].path if len(files) == 1 else counted(len(files), 'file')}",
    )
    return next(filter(None, map(one_line, titles)))[:MAX_TITLE_LENGTH]


def _explanation(submission: Submission) -> str:
    first, *later = submission.patch.commits
    messages = [first.body, *(f"**{commit.subject}** {commit.body}".strip() for commit in later if commit.subject)]
    return submission.explanation.strip() or "\n\n".join(filter(None, messages))


def _red_attempts(change: Change | None) -> Iterator[RedAttempt]:
    """The agent's earlier patches that failed, newest first. It may no more drop their tests than a model may."""
    while change:
        if is_from_a_patch(change) and (failures := evidence_for(change).failures):
            yield RedAttempt(tree_of(change), failures)
        change = change.previous


def _sent_before(submission: Submission, actor: Membership, base: Base, tree: Tree) -> Change | None:
    """So that a call which is repeated does not open a second change."""
    own = submission.repository.changes.filter(created_by=actor.user, suggestion__job__kind=JOB_KIND)
    same = own.filter(state=Change.State.PROPOSED, base_commit=base.commit, parent=base.parent, tree=tree.sha)
    return (same.filter(tickets=submission.ticket) if submission.ticket else same).first()


def _as_it_is_now(ticket: Ticket, repository: Repository) -> Ticket:
    """The job is the repository's, so nothing that is done to the ticket stops it."""
    cure = "Send the patch again without `ticket`."
    if (now := repository.tickets.filter(pk=ticket.pk).first()) is None:
        raise NotFound(f"{ticket.key} was deleted or moved while the patch was tested. {cure}")
    if now.status == Status.CANCELLED and ticket.status != Status.CANCELLED:
        raise Conflict(f"{ticket.key} was cancelled while the patch was tested. {cure}", code="ticket_cancelled")
    return now


def _submit(job: RunningJob, submission: Submission, base: Base, draft: Draft, title: str) -> Change:
    actor, ticket = job.actor, submission.ticket
    key = ticket.key if ticket else ""
    output = output_of(base.tree(), draft.tree, {}, None, step="whole", ticket_key=key, is_outside_patch=True)
    change = submit_change(
        base,
        replace(draft, trail=Trail(outputs=[output], requesters=[actor.user_id])),
        title,
        actor=actor,
        ticket=ticket,
        previous=submission.previous,
        note=f"A coding agent sent this as a patch, for {actor}.",
        origin=Origin(job.row, covered_ticket_ids=[]),
        writing=job.writing,
    )
    if ticket:
        start_work(ticket=ticket, actor=actor)
    # `ready_for_review` is not sent: it may push a draft pull request or call a model, and neither was asked for.
    if evidence_for(change).verdict != Verdict.FAILED:
        readers = job.organization.memberships.filter(user__in=[actor.user, ticket and ticket.assignee])
        notify(readers, f"Ready for review: {ticket or base.repository} {change.title}", change.get_absolute_url())
    return change


def verify(job: RunningJob, submission: Submission) -> Change:
    job.report(f"Fetching {submission.repository.name}")
    sync_repository(submission.repository)
    base = _base_of(submission)
    tree = _patched(base, submission.patch)
    files = files_between(base.tree(), tree)
    _require_no_placeholder(files)
    job.report(f"Applied the patch to {counted(len(files), 'file')}")

    same = _sent_before(submission, job.actor, base, tree)
    submission = replace(submission, previous=submission.previous or same)
    job.report(str(prove(job, base, tree, attempts=list(_red_attempts(submission.previous))[::-1])))
    title, explanation = _title(submission, files), _explanation(submission)
    if same and same == submission.previous and title == same.title and explanation in ("", same.explanation):
        return same
    if submission.ticket:
        submission = replace(submission, ticket=_as_it_is_now(submission.ticket, submission.repository))
    if not submission.previous:  # The ticket may have got a change while the tests ran.
        submission = replace(submission, previous=change_to_replace(job.actor, submission.ticket, None))
    return _submit(job, submission, base, Draft(tree, explanation), title)
