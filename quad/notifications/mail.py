"""Sends a notification by email, at most once. Whatever happens here, the inbox keeps it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from smtplib import SMTPNotSupportedError, SMTPRecipientsRefused, SMTPResponseException
from typing import Any

from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.core.mail.backends.base import BaseEmailBackend
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.text import Truncator

from quad.core.absolute_urls import absolute_url
from quad.core.errors import UpstreamFailed
from quad.core.text import one_line
from quad.jobs.models import Queue
from quad.jobs.registry import job_kind
from quad.jobs.running import Postponed, RunningJob
from quad.notifications.models import Notification
from quad.security.masking import mask

logger = logging.getLogger(__name__)

Email = Notification.Email
RETRY_AFTER_MINUTES = (1, 5, 30, 120)


def explain(error: Exception) -> str:
    server = f"{settings.EMAIL_HOST}:{settings.EMAIL_PORT}"
    return f"The mail server {server} failed: {mask(one_line(str(error)))[:300] or type(error).__name__}"


@contextmanager
def connected() -> Iterator[BaseEmailBackend]:
    server = get_connection()
    try:
        server.open()
        yield server
    finally:
        with suppress(OSError):  # A mail that was accepted is sent, however the conversation ends.
            server.close()


def _message(notification: Notification) -> EmailMessage:
    member, text = notification.member, mask(notification.text)
    context = {
        "text": text,
        "url": absolute_url(notification.url),
        "organization": member.organization,
        "inbox_url": absolute_url(reverse("inbox", args=[member.organization.slug])),
    }
    return EmailMessage(
        f"[QUAD] {Truncator(text).chars(120)}",
        render_to_string("quad/notification.txt", context),
        to=[member.user.email],
        headers={"Auto-Submitted": "auto-generated"},
    )


def _may_retry(error: Exception, *, has_begun: bool) -> bool:
    """SMTP's 4xx means "not now". A line that drops in mid-send may have carried the mail, so that is final."""
    if isinstance(error, SMTPRecipientsRefused):
        return all(code < 500 for code, _ in error.recipients.values())
    if isinstance(error, SMTPResponseException):
        return 400 <= error.smtp_code < 500
    return isinstance(error, OSError) and not (has_begun or isinstance(error, SMTPNotSupportedError))


@job_kind("quad.email", Queue.BATCH)
def send_email(job: RunningJob) -> dict[str, Any]:
    row = Notification.objects.filter(pk=job.arguments["notification_id"])
    waiting = row.filter(email=Email.WAITING)
    notification = waiting.select_related("member__user", "member__organization").first()
    if notification is None:
        return {"sent": False}
    if not (settings.EMAIL_HOST and notification.member.wants_email):
        waiting.update(email=Email.NONE)
        return {"sent": False}
    has_begun = False
    try:
        with connected() as server:
            if has_begun := bool(waiting.update(email=Email.SENDING)):
                server.send_messages([_message(notification)])
                row.update(email=Email.SENT)
    except (OSError, ValueError) as error:  # The second is for an address or a password that SMTP cannot carry.
        logger.warning("%s", explain(error))
        if _may_retry(error, has_begun=has_begun) and job.row.attempt <= len(RETRY_AFTER_MINUTES):
            row.update(email=Email.WAITING)
            raise Postponed(60 * RETRY_AFTER_MINUTES[job.row.attempt - 1], explain(error)) from None
        row.update(email=Email.FAILED)
        raise UpstreamFailed(f"{explain(error)}. The notification is in the inbox.") from None
    return {"sent": has_begun}
