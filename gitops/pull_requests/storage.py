"""Stores a pull request's data from the forge, and sends signals for what is new. Call these in a transaction."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from datetime import datetime

from django.utils import timezone

from gitops import signals
from gitops.forges import ForgeCheck, ForgeFeedback, ForgePullRequest
from gitops.forges.base import OWN_STATUS
from gitops.forges.descriptions import without_marks
from gitops.forges.text import CUT_NOTICE
from gitops.models import Check, Feedback, Outcome, PullRequest, Repository
from quad.core.text import one_line

State, Kind = PullRequest.State, Feedback.Kind

_ENTERED = {
    State.OPEN: signals.pull_request_reopened,
    State.MERGED: signals.pull_request_merged,
    State.CLOSED: signals.pull_request_closed,
}


def is_news(repository: Repository, moment: datetime | None) -> bool:
    """Forges count whole seconds."""
    return moment is None or moment >= repository.followed_since.replace(microsecond=0)


def _copy(pull_request: PullRequest, found: ForgePullRequest) -> None:
    pull_request.state, pull_request.merge_commit = found.state, found.merge_commit
    pull_request.head_commit = found.head_commit or pull_request.head_commit
    is_open = found.state == State.OPEN
    pull_request.closed_at = None if is_open else found.closed_at or pull_request.closed_at or timezone.now()
    if not pull_request.repository.is_hosted:
        return
    pull_request.forge_url, pull_request.author = found.url, found.author
    pull_request.title = one_line(found.title)[:300] or pull_request.title
    body = without_marks(found.body)
    if not (pull_request.body and body.endswith(CUT_NOTICE)):
        pull_request.body = body
    pull_request.head_branch = found.head_branch[:250] or pull_request.head_branch
    pull_request.base_branch = found.base_branch[:250] or pull_request.base_branch
    pull_request.base_commit = found.base_commit or pull_request.base_commit
    pull_request.is_from_fork, pull_request.is_draft = found.is_from_fork, found.is_draft
    pull_request.merge_obstacle = found.obstacle if is_open else ""


def record_new(repository: Repository, found: ForgePullRequest, **fields: object) -> PullRequest:
    pull_request = PullRequest(repository=repository, number=found.number, **fields)
    pull_request.created_at = found.created_at or timezone.now()
    _copy(pull_request, found)
    pull_request.save()
    if found.state == State.OPEN and is_news(repository, found.created_at):
        signals.pull_request_opened.send(PullRequest, pull_request=pull_request)
    return pull_request


def record_state(pull_request: PullRequest, found: ForgePullRequest) -> None:
    repository = pull_request.repository
    pull_request.refresh_from_db(from_queryset=PullRequest.objects.select_for_update(no_key=True))
    pull_request.repository = repository
    state, head = pull_request.state, pull_request.head_commit
    if state == State.MERGED:
        return
    _copy(pull_request, found)
    if pull_request.head_commit != head:  # Only the base is kept, to tell later whether that has moved.
        pull_request.has_conflicts, pull_request.conflicts_checked = (
            False,
            pull_request.conflicts_checked.partition(" ")[0],
        )
    pull_request.save()
    if pull_request.head_commit != head:
        pull_request.checks.all().delete()
        pull_request.feedback.filter(kind__in=[Kind.FAILED_CHECK, Kind.CONFLICT]).update(is_current=False)
    if found.state != state:
        _ENTERED[found.state].send(PullRequest, pull_request=pull_request)
    if pull_request.head_commit != head and found.state == State.OPEN:
        signals.pull_request_moved.send(PullRequest, pull_request=pull_request, previous_commit=head)


def _store(pull_request: PullRequest, kinds: Sequence[Feedback.Kind], current: Iterable[Feedback]) -> list[Feedback]:
    """Make these the pull request's current feedback of those kinds, and return the new ones."""
    known = {(row.kind, row.forge_id): row for row in pull_request.feedback.filter(kind__in=kinds)}
    changing = ["body", "stance", "commit", "line", "thread", "is_resolved", "is_current"]
    new = []
    for fresh in current:
        if (row := known.pop((fresh.kind, fresh.forge_id), None)) is None:
            fresh.pull_request = pull_request
            new.append(fresh)
        elif any(getattr(row, name) != getattr(fresh, name) for name in changing):
            Feedback.objects.filter(pk=row.pk).update(**{name: getattr(fresh, name) for name in changing})
    if gone := [row.pk for row in known.values() if row.is_current]:
        Feedback.objects.filter(pk__in=gone).update(is_current=False)
    return Feedback.objects.bulk_create(new)


def _announce(pull_request: PullRequest, feedback: Iterable[Feedback]) -> None:
    for row in feedback:
        if pull_request.state == State.OPEN and not (row.is_own or row.is_resolved):
            signals.feedback_received.send(PullRequest, pull_request=pull_request, feedback=row)


def _was_watched(pull_request: PullRequest) -> bool:
    """Checks and conflicts carry no date. At the first look at an older pull request, they count as old too."""
    return pull_request.read_at is not None or is_news(pull_request.repository, pull_request.created_at)


def record_feedback(
    pull_request: PullRequest, found: Sequence[ForgeFeedback], can_write: Mapping[str, bool | None]
) -> None:
    for author, answer in can_write.items():
        pull_request.feedback.filter(author=author, author_can_write=None).update(author_can_write=answer)
    rows = (Feedback(**asdict(item), author_can_write=can_write.get(item.author, False)) for item in found)
    new = _store(pull_request, Feedback.WRITTEN, rows)
    _announce(pull_request, (row for row in new if is_news(pull_request.repository, row.created_at)))


def record_checks(pull_request: PullRequest, found: Sequence[ForgeCheck]) -> None:
    commit = pull_request.head_commit
    checks = [
        Check(
            pull_request=pull_request,
            commit=commit,
            is_own=check.name == OWN_STATUS,
            **asdict(check) | {"name": one_line(check.name)[:250], "summary": check.summary[:2000]},
        )
        for check in {check.forge_id: check for check in found}.values()
    ]
    ids = {check.forge_id for check in checks}
    if pull_request.repository.forge_class.status_joins_pipeline and pull_request.state == State.OPEN:
        known = set(pull_request.checks.values_list("forge_id", flat=True))
        if ids - known and not any(check.is_own for check in checks):
            signals.pipeline_started.send(PullRequest, pull_request=pull_request)
    pull_request.checks.exclude(forge_id__in=ids).delete()
    Check.objects.bulk_create(
        checks,
        update_conflicts=True,
        unique_fields=["pull_request", "forge_id"],
        update_fields=["name", "outcome", "summary", "url"],
    )
    red = (
        Feedback(
            kind=Kind.FAILED_CHECK,
            forge_id=check.forge_id,
            author=check.name[:200],
            body=check.summary,
            url=check.url,
            commit=commit,
        )
        for check in checks
        if check.outcome == Outcome.FAILED and not check.is_own
    )
    new = _store(pull_request, [Kind.FAILED_CHECK], red)
    _announce(pull_request, new if _was_watched(pull_request) else [])


def record_conflict(pull_request: PullRequest, has_conflicts: bool, checked: str) -> None:
    """One conflict for each head, however often the base moves."""
    has_base_moved = checked.partition(" ")[0] != pull_request.conflicts_checked.partition(" ")[0]
    pull_request.has_conflicts, pull_request.conflicts_checked = has_conflicts, checked
    pull_request.save(update_fields=["has_conflicts", "conflicts_checked"])
    if has_base_moved:
        signals.pull_request_base_moved.send(PullRequest, pull_request=pull_request)
    head, words = pull_request.head_commit, f"It conflicts with {pull_request.base_branch}."
    conflict = Feedback(kind=Kind.CONFLICT, forge_id=head, commit=head, body=words)
    new = _store(pull_request, [Kind.CONFLICT], [conflict] if has_conflicts else [])
    _announce(pull_request, new if _was_watched(pull_request) else [])
