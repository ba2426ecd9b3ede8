import uuid

from django.db import models
from django.urls import reverse
from django.utils import timezone
from rest_framework.utils.encoders import JSONEncoder

from quad.accounts.models import Organization, User


class Queue(models.TextChoices):
    INTERACTIVE = "interactive"
    BATCH = "batch"


class State(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


WORKING = (State.QUEUED, State.RUNNING)
UNFINISHED = (*WORKING, State.WAITING)


class Job(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="jobs")
    started_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    kind = models.CharField(max_length=60)
    queue = models.CharField(max_length=12, choices=Queue)
    title = models.CharField(max_length=200)
    # What the job is about, such as "ticket:42". It is text because jobs know nothing of the apps above them.
    subject = models.CharField(max_length=200, db_index=True)
    arguments = models.JSONField(default=dict, encoder=JSONEncoder)
    # Asking again for work with the same key joins the unfinished job instead of starting another.
    unique_key = models.CharField(max_length=200, blank=True)

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    attempt = models.PositiveIntegerField(default=0)
    crashes = models.PositiveIntegerField(default=0)
    worker = models.CharField(max_length=80, blank=True)
    result = models.JSONField(null=True, encoder=JSONEncoder)
    error = models.JSONField(null=True, encoder=JSONEncoder)
    error_status = models.PositiveSmallIntegerField(null=True)
    question = models.JSONField(null=True, encoder=JSONEncoder)
    answers = models.JSONField(default=dict)

    created_at = models.DateTimeField(default=timezone.now)
    run_after = models.DateTimeField(default=timezone.now)
    dispatched_at = models.DateTimeField(null=True)
    heartbeat_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-created_at"]
        indexes = [models.Index(fields=["state"], condition=models.Q(state__in=UNFINISHED), name="unfinished_jobs")]
        constraints = [
            models.UniqueConstraint(
                fields=["organization", "unique_key"],
                condition=models.Q(state__in=UNFINISHED) & ~models.Q(unique_key=""),
                name="one_unfinished_job_per_key",
            )
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("jobs:detail", args=[self.organization.slug, self.pk])

    @property
    def is_working(self) -> bool:
        return self.state in WORKING

    @property
    def is_unfinished(self) -> bool:
        return self.state in UNFINISHED

    @property
    def can_retry(self) -> bool:
        return self.state in (State.FAILED, State.CANCELLED)


class JobEvent(models.Model):
    class Kind(models.TextChoices):
        STEP = "step"  # A line on the timeline.
        TEXT = "text"  # A piece of a streamed reply.
        RESET = "reset"  # The streamed text so far is void.
        UPDATE = "update"  # A step's detail has grown.

    class Style(models.TextChoices):
        COMMAND = "command"
        DIFF = "diff"
        QUOTE = "quote"

    job = models.ForeignKey(Job, models.CASCADE, related_name="events")
    kind = models.CharField(max_length=8, choices=Kind, default=Kind.STEP)
    message = models.TextField(blank=True)
    url = models.TextField(blank=True)
    style = models.CharField(max_length=8, choices=Style, blank=True, db_default="")
    detail = models.TextField(blank=True, db_default="")  # Such as a command's output. It is shown folded.
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.message


class Heartbeat(models.Model):
    """When one cluster last showed that it runs tasks."""

    worker = models.CharField(max_length=80, primary_key=True)
    queue = models.CharField(max_length=12, choices=Queue)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.worker
