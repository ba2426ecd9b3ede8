from django.db import models
from django.urls import reverse
from django.utils import timezone

from gitops.models.changes import LineComment
from gitops.models.repositories import Repository
from quad.models import User


class PullRequest(models.Model):
    class State(models.TextChoices):
        OPEN = "open"
        MERGED = "merged"
        CLOSED = "closed"

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="pull_requests")
    number = models.PositiveIntegerField()
    forge_url = models.TextField(blank=True)  # Empty when QUAD keeps the pull request itself.
    title = models.CharField(max_length=300)
    body = models.TextField(blank=True)
    head_branch = models.CharField(max_length=250)  # A fork's is "owner:branch", which no branch here can be named.
    base_branch = models.CharField(max_length=250)
    head_commit = models.CharField(max_length=64)
    base_commit = models.CharField(max_length=64)  # Where the branch left its base. See `pull_commits.fork_point`.
    state = models.CharField(max_length=8, choices=State, default=State.OPEN)
    merge_commit = models.CharField(max_length=64, blank=True)
    opened_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    author = models.CharField(max_length=200, blank=True, default="")  # The account on the forge.
    is_external = models.BooleanField(default=False)  # QUAD did not open it.
    is_from_fork = models.BooleanField(default=False)  # So QUAD cannot push to it.
    is_draft = models.BooleanField(default=False)
    has_conflicts = models.BooleanField(default=False)
    conflicts_checked = models.CharField(max_length=130, blank=True, default="")  # The two commits, as "base head".
    merge_obstacle = models.CharField(max_length=200, blank=True, default="")  # As far as the forge tells in advance.
    created_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)
    changed_at = models.DateTimeField(null=True)  # By the forge's clock, as of the last full reading.
    read_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-created_at"]
        constraints = [models.UniqueConstraint(fields=["repository", "number"], name="one_pull_request_per_number")]

    def __str__(self) -> str:
        return f"{self.repository} {self.reference}"

    def get_absolute_url(self) -> str:
        repository = self.repository
        return reverse("gitops:pull_request", args=[repository.organization.slug, repository.name, self.number])

    @property
    def reference(self) -> str:
        """As its forge writes it: #12, or on GitLab !12."""
        return self.repository.pull_request_reference(self.number)

    @property
    def job_subject(self) -> str:
        return f"pull-request:{self.pk}"


class Outcome(models.TextChoices):
    PENDING = "pending"
    PASSED = "passed"
    FAILED = "failed"
    CANCELLED = "cancelled"
    SKIPPED = "skipped"
    BLOCKED = "blocked", "Action required"  # A check that waits for a person.
    UNKNOWN = "unknown"  # A run whose end the forge does not show to QUAD's account.


class Check(models.Model):
    """One of the forge's checks or commit statuses. Only those of the pull request's present head are kept."""

    pull_request = models.ForeignKey(PullRequest, models.CASCADE, related_name="checks")
    forge_id = models.CharField(max_length=60)  # A check that is run again gets a new one.
    commit = models.CharField(max_length=64)
    name = models.CharField(max_length=250)
    outcome = models.CharField(max_length=10, choices=Outcome)
    summary = models.TextField(blank=True)
    url = models.TextField(blank=True)
    is_own = models.BooleanField(default=False)  # QUAD's verdict.

    class Meta:
        ordering = ["name", "id"]
        constraints = [models.UniqueConstraint(fields=["pull_request", "forge_id"], name="one_check_per_forge_id")]

    def __str__(self) -> str:
        return self.name


class Feedback(models.Model):
    """Something about a pull request that may call for more work. Its text is untrusted, and stored as it came."""

    class Kind(models.TextChoices):
        COMMENT = "comment"
        LINE_COMMENT = "line_comment"
        REVIEW = "review"
        FAILED_CHECK = "failed_check"
        CONFLICT = "conflict"

    class Stance(models.TextChoices):
        APPROVED = "approved"
        CHANGES_REQUESTED = "changes_requested", "Changes requested"
        COMMENTED = "commented"
        DISMISSED = "dismissed"

    WRITTEN = (Kind.COMMENT, Kind.LINE_COMMENT, Kind.REVIEW)

    pull_request = models.ForeignKey(PullRequest, models.CASCADE, related_name="feedback")
    kind = models.CharField(max_length=12, choices=Kind)
    forge_id = models.CharField(max_length=140)
    author = models.CharField(max_length=200, blank=True)  # For a failed check, the check's name.
    # When the forge first told, and None until it does. False for a check or a conflict.
    author_can_write = models.BooleanField(null=True, default=False)
    is_own = models.BooleanField(default=False)  # QUAD wrote it.
    body = models.TextField(blank=True)
    url = models.TextField(blank=True)
    stance = models.CharField(max_length=20, choices=Stance, blank=True)  # Only a review has one.
    commit = models.CharField(max_length=64, blank=True)  # The head that it is about, if the forge says.

    # A line comment's place in `commit`. Comments on one thread share `thread`.
    thread = models.CharField(max_length=60, blank=True)
    path = models.TextField(blank=True)
    line = models.PositiveIntegerField(null=True)
    side = models.CharField(max_length=3, choices=LineComment.Side, blank=True)
    diff_hunk = models.TextField(blank=True)
    is_resolved = models.BooleanField(default=False)  # Its thread is resolved, or its review dismissed.

    # False once a comment is deleted, a check no longer fails on the head, or a conflict is resolved.
    is_current = models.BooleanField(default=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "feedback"
        ordering = ["created_at", "id"]
        constraints = [
            models.UniqueConstraint(fields=["pull_request", "kind", "forge_id"], name="one_feedback_per_forge_id")
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} on {self.pull_request}"
