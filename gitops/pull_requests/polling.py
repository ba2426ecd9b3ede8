"""Decides which pull requests to sync again. A sync costs six requests, and forges have rate limits."""

from collections.abc import Callable
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from gitops.forges import Denied, ForgeError, ForgePullRequest, RateLimited, forge_for
from gitops.mirrors.mirror import Mirror
from gitops.models import Check, Outcome, PullRequest, Repository
from gitops.pull_requests.storage import record_state
from gitops.pull_requests.sync import read_pull_request, recheck_conflicts, refresh_pull_request, sync_lock

State = PullRequest.State

CLOCKS_DIFFER_BY = timedelta(minutes=10)
LIVELY_FOR = timedelta(minutes=15)
CHECKS_END_WITHIN = timedelta(hours=6)
MAX_PAUSE = timedelta(hours=1)
WATCH_CLOSED_FOR = timedelta(days=7)
MAX_READINGS = 25  # For each poll. The rest wait for the next.


def _has_changed(row: PullRequest, found: ForgePullRequest) -> bool:
    head = found.head_commit or row.head_commit
    return (row.state, row.head_commit, row.changed_at) != (found.state, head, found.changed_at)


def _is_due(row: PullRequest, is_being_checked: bool, now: datetime) -> bool:
    """A check does not count as a change on the forge. So an open one is read anyway, less often as it goes quiet."""
    if row.state != State.OPEN or row.read_at is None:
        return row.state == State.OPEN
    quiet_for = now - (row.changed_at or now)
    if quiet_for < (CHECKS_END_WITHIN if is_being_checked else LIVELY_FOR):
        return True
    return now - row.read_at >= min(quiet_for / 10, MAX_PAUSE)


def _read_unlisted(row: PullRequest) -> None:
    try:
        refresh_pull_request(row)
    except Denied:  # The list could be read, so this one has been deleted.
        with sync_lock(row.repository), transaction.atomic():
            record_state(
                row, ForgePullRequest(row.number, row.forge_url, State.CLOSED, "", body=row.body, author=row.author)
            )


def poll_forge(repository: Repository, checkpoint: Callable[[], None]) -> list[str]:
    """Return a problem for each pull request that could not be read."""
    now = timezone.now()
    since = (repository.polled_at or repository.followed_since) - CLOCKS_DIFFER_BY
    listed = {found.number: found for found in forge_for(repository).list_pull_requests(since)}
    running = Check.objects.filter(pull_request=OuterRef("pk"), outcome=Outcome.PENDING, is_own=False)
    known = repository.pull_requests.filter(Q(state=State.OPEN) | Q(number__in=listed))
    rows = {row.number: row for row in known.annotate(is_being_checked=Exists(running))}

    unlisted = [number for number in rows if number not in listed]
    changed = [
        n for n, row in rows.items() if n in listed and row.state != State.MERGED and _has_changed(row, listed[n])
    ]
    new = [number for number in listed if number not in rows]
    longest_unread = sorted(rows.values(), key=lambda row: row.read_at or row.created_at)
    due = [row.number for row in longest_unread if _is_due(row, row.is_being_checked, now)]
    wanted = list(dict.fromkeys([*changed, *unlisted, *new, *due]))

    problems = []
    for number in wanted[:MAX_READINGS]:
        checkpoint()
        try:
            if number in listed:
                read_pull_request(repository, number)
            else:
                _read_unlisted(rows[number])
        except RateLimited:
            raise
        except ForgeError as error:
            problems.append(error.message)
    if not problems and len({*changed, *new}) <= MAX_READINGS:  # Or one that was closed would drop out of the list.
        Repository.objects.filter(pk=repository.pk).update(polled_at=now)
    return problems


def poll_branches(repository: Repository, checkpoint: Callable[[], None]) -> None:
    """What a fetch alone can tell: any new conflict and, on plain git, everything."""
    wanted = Q(state=State.OPEN)
    if not repository.is_hosted:
        wanted |= Q(state=State.CLOSED, closed_at__gt=timezone.now() - WATCH_CLOSED_FOR)  # Its branch may come back.
    branches = Mirror(repository).branches()
    for row in repository.pull_requests.filter(wanted):
        checkpoint()
        if not repository.is_hosted:
            refresh_pull_request(row)
        elif row.conflicts_checked != f"{branches.get(row.base_branch)} {row.head_commit}":
            recheck_conflicts(row)
