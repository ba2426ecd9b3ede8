"""What people send to a running job, and how the loop hears of it."""

from django.db import transaction
from django.db.models import Q
from django.dispatch import receiver

from agents.gateway.prompt import Part
from agents.loop.models import Instruction
from quad.core.errors import Conflict, InvalidInput
from quad.core.text import require_within_text_limit, storable
from quad.jobs.models import Job, JobEvent, State
from quad.jobs.registry import KINDS, is_steerable
from quad.jobs.running import RunningJob
from quad.jobs.services import add_step, wake_job
from quad.jobs.signals import job_failed
from quad.models import Membership
from quad.security.masking import mask


class StopRequested(Exception):
    """A person wants the work as it stands."""


def _lock(job: Job, actor: Membership) -> Job:
    if not is_steerable(job):
        raise Conflict("No agent works in this job.", code="not_steerable")
    actor.require(KINDS[job.kind].need)
    job = Job.objects.select_for_update(no_key=True).get(pk=job.pk)
    if not job.is_unfinished:
        raise Conflict(f"This job has already ended as {job.state}. Request changes on its result instead.")
    return job


@transaction.atomic
def send_message(*, job: Job, actor: Membership, text: str) -> Job:
    """The model reads it before its next turn."""
    require_within_text_limit(text, "message")
    if not (text := storable(text).strip()):
        raise InvalidInput("The message is empty. Write something first.")
    job = _lock(job, actor)
    Instruction.objects.create(job=job, author=actor.user, text=text)
    add_step(job, f"{actor} wrote to the agent", style=JobEvent.Style.QUOTE, detail=mask(text))
    return job


@transaction.atomic
def stop_and_keep(*, job: Job, actor: Membership) -> Job:
    """No further reply is bought. What is in the work tree is verified, and goes to review."""
    job = _lock(job, actor)
    if Instruction.objects.get_or_create(job=job, is_stop=True, defaults={"author": actor.user})[1]:
        add_step(job, f"{actor} stopped the agent, to keep what it has")
    return wake_job(job) if job.state == State.WAITING else job


@receiver(job_failed)
def forget_the_stop(*, job: Job, **_: object) -> None:
    """Or Try again would only stop again."""
    job.instructions.filter(is_stop=True).delete()


def is_stopped(job: RunningJob) -> bool:
    return job.row.instructions.filter(is_stop=True).exists()


def require_not_stopped(job: RunningJob) -> None:
    if is_stopped(job):
        raise StopRequested


def has_unread(job: RunningJob) -> bool:
    return job.row.instructions.filter(is_stop=False, read_at_step="").exists()


def messages_before(job: RunningJob, step: str, *, takes_new: bool) -> list[Part]:
    messages = job.row.instructions.filter(is_stop=False)
    if takes_new:
        conversation, number, _ = step.rsplit(":", 2)
        is_from_an_earlier_try = Q(read_at_step__startswith=f"{conversation}:") & ~Q(
            read_at_step__startswith=f"{conversation}:{number}:"
        )
        with job.writing():
            messages.filter(Q(read_at_step="") | is_from_an_earlier_try).update(read_at_step=step)
    return [Part(f"# A message from the team\n{one.text}", "review") for one in messages.filter(read_at_step=step)]
