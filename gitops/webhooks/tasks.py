from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from gitops.forges import ForgeError
from gitops.forges.webhooks import Hint
from gitops.models import Delivery, PullRequest, Repository
from gitops.pull_requests.polling import poll_branches
from gitops.pull_requests.sync import read_pull_request
from gitops.repositories.jobs import postpone_on_rate_limit, repository_of
from gitops.repositories.services import sync_repository
from gitops.signals import issues_changed
from gitops.workflows.polling import follow_unfinished_runs
from quad.jobs.models import UNFINISHED, Job, Queue
from quad.jobs.registry import every, job_kind
from quad.jobs.running import RunningJob

KEEP_DELIVERIES_FOR = timedelta(days=7)  # GitHub offers to redeliver for three days.


def _worth_reading(repository: Repository, hint: Hint, delivery: Delivery) -> list[int]:
    """Events come in bursts, and one reading that began after them serves them all."""
    rows = repository.pull_requests.all()
    touched = rows.filter(Q(head_branch=hint.branch) | Q(head_commit=hint.commit), state=PullRequest.State.OPEN)
    numbers = {hint.number, *touched.values_list("number", flat=True)} - {0}
    fresh = rows.filter(number__in=numbers, read_at__gt=delivery.received_at)
    return sorted(numbers - set(fresh.values_list("number", flat=True)))


def _follow_forge(job: RunningJob, repository: Repository, hint: Hint, delivery: Delivery) -> None:
    for number in _worth_reading(repository, hint, delivery):
        job.report(f"Reading {repository.pull_request_reference(number)}")
        read_pull_request(repository, number)
    if hint.has_issue_news:
        with job.writing():
            issues_changed.send(Repository, repository=repository)
    if hint.has_run_news and (problems := follow_unfinished_runs(repository)):
        raise ForgeError(problems[0])


@job_kind("gitops.webhook", Queue.BATCH)
def catch_up(job: RunningJob) -> None:
    repository = repository_of(job)
    if (delivery := repository.deliveries.filter(pk=job.arguments["delivery_id"]).first()) is None:
        return
    hint = Hint(**delivery.hint)
    may_have_moved = bool(hint.branch) or hint.has_ended
    with postpone_on_rate_limit():
        if may_have_moved:
            job.report(f"Fetching {repository.name}")
            sync_repository(repository)
        if repository.is_hosted:
            _follow_forge(job, repository, hint, delivery)
        if may_have_moved:
            poll_branches(repository, job.checkpoint)


@every(timedelta(hours=6))
def remove_old_deliveries() -> None:
    before = timezone.now() - KEEP_DELIVERIES_FOR
    Delivery.objects.filter(received_at__lt=before).delete()
    Job.objects.filter(kind=catch_up.name, created_at__lt=before).exclude(state__in=UNFINISHED).delete()
