import time

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex, OpClass
from django.db import models
from django.db.models.functions import Concat, Upper
from django.urls import reverse

from gitops.models import Change, PullRequest, Repository
from quad.models import Organization, Project, User


class Status(models.TextChoices):
    BACKLOG = "backlog", "Backlog"
    TODO = "todo", "To do"
    IN_PROGRESS = "in_progress", "In progress"
    IN_REVIEW = "in_review", "In review"
    DONE = "done", "Done"
    CANCELLED = "cancelled", "Cancelled"


CLOSED = (Status.DONE, Status.CANCELLED)


class TicketType(models.TextChoices):
    STORY = "story"
    BUG = "bug"
    TASK = "task"


class Priority(models.TextChoices):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"


class Complexity(models.TextChoices):
    SIMPLE = "simple"
    MEDIUM = "medium"
    COMPLEX = "complex"


# What a search reads. It starts with a space, so that every word follows a separator.
SEARCHED_TEXT = Upper(
    Concat(models.Value(" "), "title", models.Value(" "), "description", output_field=models.TextField())
)


class Ticket(models.Model):
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="tickets")
    project = models.ForeignKey(Project, models.RESTRICT, related_name="tickets")
    repository = models.ForeignKey(Repository, models.RESTRICT, related_name="tickets")
    parent = models.ForeignKey("self", models.CASCADE, null=True, blank=True, related_name="subtasks")
    key = models.CharField(max_length=40, editable=False)
    last_subtask_number = models.PositiveIntegerField(default=0, editable=False)

    title = models.CharField(max_length=250)
    description = models.TextField(blank=True)
    ticket_type = models.CharField("type", max_length=10, choices=TicketType, default=TicketType.TASK)
    priority = models.CharField(max_length=10, choices=Priority, default=Priority.MEDIUM)
    status = models.CharField(max_length=12, choices=Status, default=Status.BACKLOG)
    assignee = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    labels = ArrayField(models.CharField(max_length=50), default=list, blank=True)
    # An archived ticket is left out of the board and the lists. Subtasks follow their parent.
    is_archived = models.BooleanField(default=False, db_default=False)
    # The greatest is at the top of its column on the board. It starts as the time, so that a new card goes there.
    position = models.BigIntegerField(default=time.time_ns, editable=False)

    # What an imported ticket is called, and where it is, in the tracker that it came from.
    original_key = models.CharField(max_length=200, blank=True, default="", editable=False)
    original_url = models.TextField(blank=True, default="", editable=False)
    # Its parent there, if it could not become a subtask.
    part_of = models.ForeignKey("self", models.SET_NULL, null=True, editable=False, related_name="parts")

    # The plan. An analysis proposes it, and people may edit it.
    complexity = models.CharField(max_length=10, choices=Complexity, blank=True)
    estimated_hours = models.FloatField(null=True, blank=True)
    layers = ArrayField(models.TextField(), default=list, blank=True)
    suggested_files = ArrayField(models.TextField(), default=list, blank=True)
    order = models.PositiveIntegerField(default=0)
    # True for a subtask that an analysis proposed and nobody has touched. Only these may a new analysis replace.
    is_proposal = models.BooleanField(default=False, editable=False)
    # The local-only files that the analysis which wrote this subtask had seen. Its text inherits their restriction.
    derived_from = ArrayField(models.TextField(), default=list, blank=True, editable=False)

    changes = models.ManyToManyField(Change, related_name="tickets", blank=True)
    pull_requests = models.ManyToManyField(PullRequest, related_name="tickets", blank=True)

    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["order", "id"]
        constraints = [models.UniqueConstraint(fields=["organization", "key"], name="one_ticket_per_key")]
        indexes = [
            # These three hold all that the filters need: see selectors/lists.py.
            models.Index(
                fields=["organization", "status", "-updated_at", "-id"],
                include=["parent", "ticket_type", "priority", "assignee", "repository", "is_archived"],
                name="tickets_by_status",
            ),
            models.Index(
                fields=["organization", "-updated_at", "-id"],
                include=["ticket_type", "priority", "assignee", "repository", "is_archived"],
                name="tickets_by_time",
            ),
            models.Index(
                fields=["organization", "status", "-position", "-id"],
                include=["ticket_type", "priority", "assignee", "repository"],
                condition=models.Q(parent=None, is_archived=False),
                name="tickets_by_position",
            ),
            GinIndex(OpClass(SEARCHED_TEXT, name="gin_trgm_ops"), name="tickets_by_text"),
            GinIndex(fields=["labels"], name="tickets_by_label"),
            models.Index(Upper("original_key"), name="tickets_by_original_key"),
        ]

    def __str__(self) -> str:
        return self.key

    def get_absolute_url(self) -> str:
        return reverse("tickets:detail", args=[self.organization.slug, self.key])

    @property
    def job_subject(self) -> str:
        return f"ticket:{self.pk}"

    @property
    def is_closed(self) -> bool:
        return self.status in CLOSED


class Comment(models.Model):
    ticket = models.ForeignKey(Ticket, models.CASCADE, related_name="comments")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")  # Empty when QUAD wrote it.
    body = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)
    edited_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.body

    def get_absolute_url(self) -> str:
        return f"{self.ticket.get_absolute_url()}#comment-{self.pk}"


class HistoryEntry(models.Model):
    ticket = models.ForeignKey(Ticket, models.CASCADE, related_name="history")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")  # Empty when QUAD did it.
    field = models.CharField(max_length=20, blank=True)
    old_value = models.TextField(blank=True)
    new_value = models.TextField(blank=True)
    summary = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name_plural = "history entries"
        ordering = ["id"]

    def __str__(self) -> str:
        return self.summary
