from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from agents.loop.models import Blob, Step
from quad.jobs.registry import every


@every(timedelta(hours=6))
def remove_old_steps() -> None:
    """Together with the replies that they answer."""
    kept_since = timezone.now() - timedelta(days=settings.KEEP_PROMPTS_DAYS)
    for model in (Step, Blob):
        model.objects.filter(run__job__finished_at__lt=kept_since).delete()
