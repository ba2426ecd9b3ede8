from datetime import timedelta

from django.conf import settings
from django.core.management import call_command
from django.utils import timezone
from django_q.models import OrmQ

import quad.notifications.services  # noqa: F401  It connects the receiver for jobs' questions.
from quad.accounts.models import AccessLink
from quad.jobs.models import Heartbeat, Job, JobEvent, State
from quad.jobs.registry import every
from quad.notifications.mail import send_email
from quad.notifications.models import Notification


@every(timedelta(hours=6))
def remove_what_has_expired() -> None:
    now = timezone.now()
    AccessLink.objects.filter(expires_at__lt=now).delete()
    Heartbeat.objects.filter(seen_at__lt=now - timedelta(days=1)).delete()
    OrmQ.objects.filter(lock__lt=now - timedelta(days=1)).delete()
    call_command("clearsessions")


@every(timedelta(hours=6))
def remove_old_events() -> None:
    now = timezone.now()
    kept_since = now - timedelta(days=settings.KEEP_EVENTS_DAYS)
    JobEvent.objects.filter(job__finished_at__lt=kept_since).delete()
    # Streamed pieces serve a page that is watching. The whole text is stored with the job's result.
    streamed = JobEvent.objects.exclude(kind=JobEvent.Kind.STEP)
    streamed.filter(job__state=State.DONE, job__finished_at__lt=now - timedelta(days=1)).delete()
    Notification.objects.filter(is_read=True, created_at__lt=kept_since).delete()
    Notification.objects.filter(created_at__lt=kept_since - timedelta(days=365)).delete()
    Job.objects.filter(kind=send_email.name, finished_at__lt=now - timedelta(days=7)).delete()
