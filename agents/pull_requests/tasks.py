"""Each part keeps its own jobs, and the receivers that start them. They are registered through this module."""

from datetime import timedelta

from django.conf import settings
from django.utils import timezone

import agents.pull_requests.follow_ups.tasks
import agents.pull_requests.reviews.tasks  # noqa: F401
from agents.pull_requests.models import PullRequestReview
from quad.jobs.registry import every


@every(timedelta(hours=6))
def remove_reviews_of_long_closed_pull_requests() -> None:
    kept_since = timezone.now() - timedelta(days=settings.KEEP_EVENTS_DAYS)
    PullRequestReview.objects.filter(pull_request__closed_at__lt=kept_since, created_at__lt=kept_since).delete()
