"""What the jobs about a pull request share."""

from django.db.models import F

from gitops.models import PullRequest
from quad.core.errors import NotFound
from quad.jobs.running import RunningJob
from tickets.models import Ticket


def subject_of(pull_request: PullRequest) -> str:
    """Not the pull request's own, whose jobs its page shows beside Merge."""
    return f"following:{pull_request.repository_id}:{pull_request.number}"


def pull_request_of(job: RunningJob) -> PullRequest:
    """The one in the job's `pull_request_id` argument."""
    rows = PullRequest.objects.select_related("repository__organization")
    found = rows.filter(repository__organization=job.organization, pk=job.arguments["pull_request_id"]).first()
    if found is None:
        raise NotFound("The pull request's repository has been deleted.")
    return found


def ticket_of(pull_request: PullRequest) -> Ticket | None:
    """The one that it was opened for, of all that it covers."""
    tickets = list(pull_request.tickets.order_by(F("parent").asc(nulls_first=True), "pk"))
    named = [ticket for ticket in tickets if pull_request.title.startswith(f"{ticket.key}:")]
    return next(iter(named + tickets), None)
