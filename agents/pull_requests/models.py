from typing import Any

from django.db import models

from gitops.models import LineComment, PullRequest, Repository
from quad.models import Job, Membership


class PullRequestPolicy(models.Model):
    """What QUAD does with a repository's pull requests automatically."""

    class Reviews(models.TextChoices):
        NEVER = "never", "None"
        WRITERS = "writers", "Those from people with write access"
        EVERYONE = "everyone", "All, whoever opens them"

    repository = models.OneToOneField(Repository, models.CASCADE, related_name="pull_request_policy")
    prepares_follow_ups = models.BooleanField(default=False)
    reviews = models.CharField(max_length=8, choices=Reviews, default=Reviews.NEVER)
    # Answers for the spending on pull requests that no member opened.
    set_by = models.ForeignKey(Membership, models.SET_NULL, null=True, related_name="+")

    class Meta:
        verbose_name_plural = "pull request policies"

    def __str__(self) -> str:
        return f"Pull requests of {self.repository}"


class Severity(models.TextChoices):
    """Most severe first."""

    CRITICAL = "critical"
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


class PullRequestReview(models.Model):
    pull_request = models.ForeignKey(PullRequest, models.CASCADE, related_name="quad_reviews")
    job = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="+")
    commit = models.CharField(max_length=64)
    summary = models.TextField()
    skipped = models.JSONField(default=list)  # Each has a path and a reason.
    discarded = models.PositiveIntegerField(default=0)  # Findings about code that is not there.
    is_posted = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Review of {self.pull_request} at {self.commit[:10]}"

    def get_absolute_url(self) -> str:
        return f"{self.pull_request.get_absolute_url()}#quad-review-{self.pk}"


class ReviewFinding(models.Model):
    class Source(models.TextChoices):
        MODEL = "model"
        VALIDATION = "validation"
        SIMPLIFIER = "simplifier"

    review = models.ForeignKey(PullRequestReview, models.CASCADE, related_name="findings")
    path = models.TextField()
    line = models.PositiveIntegerField()
    side = models.CharField(max_length=3, choices=LineComment.Side, default=LineComment.Side.NEW)
    severity = models.CharField(max_length=8, choices=Severity)
    message = models.TextField()
    source = models.CharField(max_length=10, choices=Source, default=Source.MODEL)
    # Of the line's text, which finds the line again after it has moved, and keeps a secret on it out of here.
    line_digest = models.CharField(max_length=16, blank=True)
    derived_from = models.JSONField(default=list)  # The local-only files that the model had seen.
    is_in_diff = models.BooleanField(default=True)
    is_repeat = models.BooleanField(default=False)  # An earlier review has posted it.

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"

    def as_data(self) -> dict[str, Any]:
        names = ("path", "line", "side", "severity", "message", "source", "is_repeat")
        return {name: getattr(self, name) for name in names}
