import uuid
from datetime import timedelta

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.urls import reverse
from django.utils import timezone

from gitops.models import PullRequest, Repository
from quad.models import User


class Import(models.Model):
    """One file that was imported."""

    UNDO_WITHIN = timedelta(days=30)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="imports")
    name = models.CharField(max_length=200)
    tracker = models.CharField(max_length=30, blank=True)
    counts = models.JSONField(default=dict)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")  # Empty from the command line.
    # The history that an import or its undoing writes has exactly these times, which tells it from people's.
    created_at = models.DateTimeField(default=timezone.now)
    undone_at = models.DateTimeField(null=True)
    undone_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    undo_report = models.JSONField(null=True)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("tickets:undo_import", args=[self.repository.organization.slug, self.pk])

    @property
    def job_subject(self) -> str:
        return f"import:{self.pk}"

    @property
    def can_be_undone(self) -> bool:
        is_recent = timezone.now() - self.created_at < self.UNDO_WITHIN
        return is_recent and not self.undone_at and bool(self.counts.get("created") or self.counts.get("updated"))


class ImportedRow(models.Model):
    """What an import did to one ticket, for as long as it can be undone."""

    source = models.ForeignKey(Import, models.CASCADE, related_name="rows")
    ticket = models.ForeignKey("tickets.Ticket", models.CASCADE, related_name="+")
    is_new = models.BooleanField()
    # For a ticket that existed, and for its origin: {field: [before, after]}.
    ticket_changes = models.JSONField(default=dict)
    origin_changes = models.JSONField(default=dict)

    def __str__(self) -> str:
        return f"{self.ticket} in {self.source}"


class Origin(models.Model):
    """Where a ticket came from, and what its source said last time."""

    ticket = models.OneToOneField("tickets.Ticket", models.CASCADE, primary_key=True, related_name="origin")
    # What it was imported into. The ticket may have moved since.
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="+", db_index=False)
    key = models.TextField()  # In capitals, or made from the title of a row that has none.
    # The import that began its list. Two lists may use the same keys, as sheets that count from 1 do.
    sheet = models.ForeignKey(Import, models.SET_NULL, null=True, related_name="+")
    source_id = models.TextField(blank=True)
    awaited_parent = models.TextField(blank=True)  # The key or id of a parent that has not been imported yet.
    issue_number = models.PositiveIntegerField(null=True)
    is_requested = models.BooleanField(default=False, db_default=False)  # Someone asked for it on the issue itself.
    # A later import writes only the fields that differ from these, so what people have done in QUAD survives it.
    stated = models.JSONField(default=dict)

    class Meta:
        indexes = [
            models.Index(fields=["repository", "key"]),
            models.Index(fields=["repository", "source_id"]),
            models.Index(fields=["repository"], condition=~models.Q(awaited_parent=""), name="orphaned_origins"),
        ]

    def __str__(self) -> str:
        return self.key

    @property
    def issue_to_close(self) -> int | None:
        """For "Closes #7" in the ticket's pull request. In another repository, that number is another issue."""
        if self.repository_id != self.ticket.repository_id:
            return None
        return self.issue_number if self.is_requested or hasattr(self.repository, "issue_feed") else None


class Upload(models.Model):
    """A file between its preview and its import."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="+")
    name = models.CharField(max_length=200)
    content = models.BinaryField()
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("tickets:upload", args=[self.repository.organization.slug, self.pk])

    @property
    def job_subject(self) -> str:
        return f"upload:{self.pk}"


class IssueFeed(models.Model):
    """A repository's subscription that keeps tickets in sync with the issues on its forge."""

    repository = models.OneToOneField(Repository, models.CASCADE, related_name="issue_feed")
    labels = ArrayField(models.TextField(), default=list, blank=True)  # Any of them; if empty, every issue.
    includes_closed = models.BooleanField(default=True)
    # The forge's own time of the newest change that has been read, so that the two clocks need not agree.
    read_until = models.DateTimeField(null=True)
    # The issues that have had a ticket. One that has none now was deleted in QUAD, and is not brought back.
    imported_numbers = ArrayField(models.PositiveIntegerField(), default=list, editable=False)
    checked_at = models.DateTimeField(null=True)
    problem = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"Issues of {self.repository}"

    @property
    def job_subject(self) -> str:
        return f"issues:{self.repository_id}"


class IssueMention(models.Model):
    """The comment that tells an issue of a pull request."""

    origin = models.ForeignKey(Origin, models.CASCADE, related_name="mentions")
    pull_request = models.ForeignKey(PullRequest, models.CASCADE, related_name="+")
    is_pending = models.BooleanField(default=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["origin", "pull_request"], name="one_mention_per_issue")]

    def __str__(self) -> str:
        return f"{self.origin}: {self.pull_request}"
