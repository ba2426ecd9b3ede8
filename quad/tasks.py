from datetime import timedelta

from django.core.management import call_command
from django.utils import timezone
from django_q.models import OrmQ

from quad.accounts.models import AccessLink
from quad.jobs.models import Heartbeat
from quad.jobs.registry import every


@every(timedelta(hours=6))
def remove_what_has_expired() -> None:
    now = timezone.now()
    AccessLink.objects.filter(expires_at__lt=now).delete()
    Heartbeat.objects.filter(seen_at__lt=now - timedelta(days=1)).delete()
    OrmQ.objects.filter(lock__lt=now - timedelta(days=1)).delete()
    call_command("clearsessions")
