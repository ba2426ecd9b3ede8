import uuid

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.urls import reverse

from gitops.models import PullRequest, Repository


class Origin(models.Model):
    """Where a ticket came from, and what its source said last time."""

    ticket = models.OneToOneField("tickets.Ticket", models.CASCADE, primary_key=True, related_name="origin")
    # What it was imported into. The ticket may have moved since.
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="+", db_index=False)
    key = models.TextField()  # In capitals, or made from the title of a row that has none.
    source_id = models.TextField(blank=True)
    awaited_parent = models.TextField(blank=True)  # The key or id of a parent that has not been imported yet.
    issue_number = models.PositiveIntegerField(null=True)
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
        is_followed = self.repository_id == self.ticket.repository_id and hasattr(self.repository, "issue_feed")
        return self.issue_number if is_followed else None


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
