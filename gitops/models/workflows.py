from django.db import models
from django.utils import timezone

from gitops.models.pull_requests import Outcome, PullRequest
from gitops.models.repositories import Repository
from quad.jobs.models import Job
from quad.models import User


class Progress(models.TextChoices):
    """How far a pending run has got."""

    STARTING = "starting"
    QUEUED = "queued"
    RUNNING = "running"
    BLOCKED = "blocked", "Action required"


class WorkflowRun(models.Model):
    """A build or a deployment that QUAD asked the forge for."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="workflow_runs")
    pull_request = models.ForeignKey(PullRequest, models.SET_NULL, null=True, related_name="workflow_runs")
    workflow = models.CharField(max_length=200)
    branch = models.CharField(max_length=250)
    commit = models.CharField(max_length=64, blank=True)
    environment = models.CharField(max_length=200, blank=True)  # Empty for a build.
    started_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    dispatched_at = models.DateTimeField(null=True)  # Set before asking, so that no retry can deploy twice.
    last_run_before = models.BigIntegerField(default=0)  # Finds the run on a forge that does not name it.
    forge_id = models.BigIntegerField(null=True)
    url = models.TextField(blank=True)
    outcome = models.CharField(max_length=10, choices=Outcome, default=Outcome.PENDING)
    progress = models.CharField(max_length=10, choices=Progress, default=Progress.STARTING)
    problem = models.TextField(blank=True)
    log = models.TextField(blank=True)

    class Meta:
        ordering = ["-created_at", "-id"]

    def __str__(self) -> str:
        if self.environment:
            return f"Deploy {self.branch} to {self.environment.upper()}"
        return f"Run {self.workflow} on {self.branch}"
