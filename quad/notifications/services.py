"""Tells members that something needs them: in their inbox, and by email where SMTP is set."""

from collections.abc import Iterable

from django.conf import settings
from django.db import transaction
from django.dispatch import receiver

from quad.accounts.models import Membership
from quad.core.text import one_line
from quad.jobs.models import Job
from quad.jobs.registry import KINDS
from quad.jobs.services import start_job
from quad.jobs.signals import job_failed, question_asked
from quad.notifications.mail import send_email
from quad.notifications.models import Notification

MAX_TEXT_LENGTH = 500


@transaction.atomic
def notify(members: Iterable[Membership], text: str, url: str) -> None:
    """`url` is a path in QUAD. The mail goes from a job, so only once the caller's transaction has committed."""
    text = one_line(text)
    if len(text) > MAX_TEXT_LENGTH:
        text = text[: MAX_TEXT_LENGTH - 1] + "…"
    for member in members:
        is_mailed = bool(settings.EMAIL_HOST) and member.wants_email and member.user.is_active
        email = Notification.Email.WAITING if is_mailed else Notification.Email.NONE
        notification = Notification.objects.create(member=member, text=text, url=url, email=email)
        if is_mailed:
            start_job(
                send_email,
                by=member.organization,
                title=f"Email {member}",
                subject=f"notification:{notification.pk}",
                notification_id=notification.pk,
            )


@receiver(question_asked)
def notify_of_question(*, job: Job, question: str, **_: object) -> None:
    """A question goes to whoever started the job, or else to those who could answer for them."""
    members = list(job.organization.memberships.select_related("user"))
    starters = [member for member in members if member.user_id == job.started_by_id]
    readers = starters or [member for member in members if member.is_maintainer]
    notify(readers, f"{job.title} has a question: {question}", job.get_absolute_url())


@receiver(job_failed)
def notify_of_failure(*, job: Job, message: str, **_: object) -> None:
    """A private job is one that its starter is watching, such as a completion in the editor."""
    if job.started_by_id and not (job.kind in KINDS and KINDS[job.kind].is_private):
        starters = job.organization.memberships.filter(user_id=job.started_by_id).select_related("user")
        notify(starters, f"{job.title} failed: {message}", job.get_absolute_url())
