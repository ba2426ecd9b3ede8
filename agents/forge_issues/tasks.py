from datetime import timedelta
from typing import Any

from django.dispatch import receiver
from django.utils import timezone

from agents.forge_issues.events import OVERLAP
from agents.forge_issues.models import IssueTrigger
from agents.forge_issues.reading import Reading, trigger_lock
from gitops.forges import ForgeError, forge_for
from gitops.models import Repository
from gitops.repositories.jobs import postpone_on_rate_limit, repository_of
from gitops.signals import issues_changed
from quad.core.errors import QuadError
from quad.core.locks import exclusive
from quad.jobs.models import UNFINISHED, Job, Queue
from quad.jobs.registry import every, is_steerable, job_kind
from quad.jobs.running import RunningJob
from quad.jobs.signals import job_done, job_failed, question_asked
from quad.security.masking import mask
from tickets.importing.services import start_reading_issues

KEEP_REQUESTS_FOR = timedelta(days=30)


@job_kind("agents.issue_requests", Queue.BATCH)
def read_requests(job: RunningJob) -> None:
    repository = repository_of(job)
    triggers = IssueTrigger.objects.filter(repository=repository)
    with exclusive(trigger_lock(repository)):
        if (trigger := triggers.select_related("sponsor__user", "sponsor__organization").first()) is None:
            return
        try:
            with postpone_on_rate_limit():
                reading = Reading(job, trigger, forge_for(repository))
                reading.run()
            if reading.problems:
                raise ForgeError(reading.problems[0])
        except QuadError as error:
            triggers.update(problem=mask(error.message))
            raise
        triggers.update(problem="")


def _start_reading(trigger: IssueTrigger) -> None:
    title = f"Look for requests on the issues of {trigger.repository.name}"
    start_reading_issues(read_requests, trigger.repository, title=title, subject=trigger.job_subject)


@receiver(issues_changed)
def read_changed_issues(*, repository: Repository, **_: Any) -> None:
    if trigger := IssueTrigger.objects.filter(repository=repository).first():
        _start_reading(trigger)


@receiver([job_done, job_failed, question_asked])
def reply_at_once(*, job: Job, **_: Any) -> None:
    """Any other news, such as a cancellation, is posted at the next poll."""
    if is_steerable(job):
        for trigger in IssueTrigger.objects.filter(requests__job=job).distinct():
            _start_reading(trigger)


@every(timedelta(hours=6))
def remove_old_requests() -> None:
    for trigger in IssueTrigger.objects.all():
        # A request that a reading could still come across is remembered, however old it is.
        before = min(timezone.now() - KEEP_REQUESTS_FOR, trigger.read_at - 2 * OVERLAP)
        trigger.requests.filter(created_at__lt=before).exclude(job__state__in=UNFINISHED).delete()
