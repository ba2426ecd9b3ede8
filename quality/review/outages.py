"""Finishes an approval or a pull request that an outage of the git host has cut short."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.utils import timezone

from gitops.forges import is_outage
from gitops.models import Change, Repository
from gitops.repositories.jobs import postpone_on_rate_limit
from quad.core.errors import QuadError, UpstreamFailed
from quad.jobs.models import State
from quad.jobs.registry import KINDS
from quad.jobs.running import Postponed, RunningJob
from quad.jobs.services import start_job
from quad.models import Membership
from quad.notifications.services import notify
from tickets.models import Ticket

FIRST_WAIT_SECONDS, MAX_WAIT_SECONDS = 5, 60
GIVE_UP_AFTER = timedelta(days=3)  # A weekend.


def _host_of(repository: Repository) -> str:
    return repository.get_forge_display() if repository.is_hosted else "the git server"


def _people(job: RunningJob, work: Change | Ticket) -> list[Membership]:
    """Whoever approved it, whoever asked for it, and the ticket's assignee."""
    users = [job.row.started_by_id]
    if isinstance(work, Change):
        users += [work.created_by_id, *work.tickets.values_list("assignee", flat=True)]
    else:
        users.append(work.assignee_id)
    return list(job.organization.memberships.filter(user__in=list(filter(None, users))).select_related("user"))


def _tell_the_others(job: RunningJob, work: Change | Ticket, text: str) -> None:
    """The job's starter hears of its failure anyway."""
    notify([member for member in _people(job, work) if member != job.actor], text, work.get_absolute_url())


def _retry_key(job: RunningJob) -> str:
    return f"after the outage: {job.row.unique_key}"


def _hand_over(job: RunningJob, work: Change | Ticket, error: QuadError) -> QuadError:
    """The job itself fails, so that whoever waits for it is answered now and not in an hour."""
    host = _host_of(work.repository)
    with job.writing():
        start_job(
            KINDS[job.row.kind],
            by=job.actor,
            title=f"{job.row.title}, once {host} is back",
            subject=job.row.subject,
            unique_key=_retry_key(job),
            awaits_host=True,
            **job.arguments,
        )
        _tell_the_others(job, work, f"“{work.title}” is approved, and waits until {host} is back.")
    message = f"QUAD will finish this by itself once {host} is back, and tell you. {error.message}"
    return UpstreamFailed(message, code=error.code, will_retry=True)


def _wait(job: RunningJob, work: Change | Ticket, error: QuadError) -> BaseException:
    host = _host_of(work.repository)
    if timezone.now() - job.row.created_at > GIVE_UP_AFTER:
        message = f"QUAD has stopped waiting for {host}, after {GIVE_UP_AFTER.days} days."
        _tell_the_others(job, work, f"“{work.title}” is unfinished. {message}")
        return UpstreamFailed(f"{message} {error.message}", code=error.code)
    seconds = min(FIRST_WAIT_SECONDS * job.row.attempt, MAX_WAIT_SECONDS)
    reason = f"Waiting for {host}. QUAD tries again at least once a minute. {error.message}"
    return Postponed(seconds, reason if job.row.attempt == 1 else "")


def finish_despite_outages(
    job: RunningJob, work: Change | Ticket, finish: Callable[[], dict[str, Any]]
) -> dict[str, Any]:
    """`finish` is safe to repeat, and gives the `branch` and the `pull_request`."""
    is_retry = job.arguments.get("awaits_host", False)
    if not is_retry:  # A person's newer request takes the place of the one that waits.
        job.organization.jobs.filter(unique_key=_retry_key(job), state=State.QUEUED).delete()
    try:
        with postpone_on_rate_limit():
            result = finish()
    except QuadError as error:
        if is_outage(error):
            raise (_wait if is_retry else _hand_over)(job, work, error) from error
        if is_retry:
            _tell_the_others(job, work, f"“{work.title}” is unfinished. {error.message}")
        raise
    if is_retry:
        number = result["pull_request"] and result["pull_request"]["number"]
        opened = work.repository.pull_requests.filter(number=number).first()
        where = f"in pull request {opened.reference}" if opened else f"pushed to {result['branch']}"
        text = f"“{work.title}” is {where}, now that {_host_of(work.repository)} is back."
        notify(_people(job, work), text, work.get_absolute_url())
    return result
