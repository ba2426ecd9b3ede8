"""Records of each change's test and fix attempts. The Quality page is computed from these rows."""

from django.db import models

from gitops.models import Repository
from quad.models import Job
from quality.evidence.verdicts import Verdict
from tickets.models import Ticket

GREEN = (Verdict.VERIFIED, Verdict.UNPROVEN)


class Cause(models.TextChoices):
    LOGIC = "logic", "Wrong logic"
    EDGE_CASE = "edge_case", "Missed edge case"
    API_MISUSE = "api_misuse", "Misused function or library"
    CALLERS = "callers", "Other code not updated"
    BUILD = "build", "Import or compile error"
    WRONG_TEST = "wrong_test", "Mistake in a new test"
    ENVIRONMENT = "environment", "Environment or data"
    TIMING = "timing", "Timing or order"
    UNKNOWN = "unknown", "Not diagnosed"


class FixLoop(models.Model):
    """One draft being tested, and fixed if it needs that."""

    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="fix_loops")
    ticket = models.ForeignKey(Ticket, models.SET_NULL, null=True, related_name="fix_loops")
    base_tree = models.CharField(max_length=64)
    first_tree = models.CharField(max_length=64)
    is_resumed = models.BooleanField(default=False)  # A person pressed Fix, so its first attempt is not a new one.

    stop_reason = models.TextField(blank=True)  # Why it ended while the tests still failed.
    kept_tree = models.CharField(max_length=64, blank=True)
    verdict = models.CharField(max_length=15, choices=Verdict, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["job", "first_tree"], name="one_loop_per_draft")]
        indexes = [models.Index(fields=["repository", "kept_tree"])]

    def __str__(self) -> str:
        return f"Tests of {self.first_tree[:10]}"


class Attempt(models.Model):
    loop = models.ForeignKey(FixLoop, models.CASCADE, related_name="attempts")
    number = models.PositiveSmallIntegerField()  # 0 for the first draft, then the number of the fix.
    tree = models.CharField(max_length=64)
    explanation = models.TextField(blank=True)

    verdict = models.CharField(max_length=15, choices=Verdict)
    summary = models.TextField()
    failing = models.JSONField(default=list)
    flags = models.JSONField(default=list)  # What this fix did to the tests of the attempt before it.
    coverage_percent = models.FloatField(null=True)

    # Why this attempt failed, once that has been asked.
    diagnosis = models.JSONField(null=True)
    cause = models.CharField(max_length=15, choices=Cause, blank=True)
    derived_from = models.JSONField(default=list)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["loop_id", "number"]
        constraints = [models.UniqueConstraint(fields=["loop", "number"], name="one_attempt_per_number")]

    def __str__(self) -> str:
        return f"Fix {self.number}" if self.number else "First attempt"
