from django.db import models
from django.urls import reverse

from agents.gateway.models import Cap, ProviderModel
from gitops.models import Repository
from quad.models import Job, User
from quality.evidence.verdicts import Verdict


class Replay(models.Model):
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="replays")
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    wanted = models.PositiveSmallIntegerField()  # How many commits.
    named_commits = models.JSONField(default=list)  # If there are none, the latest usable ones are taken.
    model_ids = models.JSONField()
    rewords = models.BooleanField(default=False)
    cap = models.OneToOneField(Cap, models.PROTECT, null=True, related_name="+")
    passed_over = models.JSONField(default=dict)  # The reason, for each commit that cannot be used.
    # Its jobs run one after another: the search for commits, then each trial. This is the latest.
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Replay {self.pk} of {self.repository.name}"

    def get_absolute_url(self) -> str:
        return reverse("agents:replay", args=[self.repository.organization.slug, self.repository.name, self.pk])

    @property
    def job_subject(self) -> str:
        return f"replay:{self.pk}"

    @property
    def trials(self) -> models.QuerySet["Trial"]:
        return Trial.objects.filter(task__replay=self).select_related("task")

    @property
    def is_running(self) -> bool:
        return not self.finished_at and self.job is not None and self.job.is_working


class Task(models.Model):
    """A merged commit, as something for a model to do."""

    class Source(models.TextChoices):
        TICKET = "ticket", "the ticket"
        ISSUE = "issue", "the issue"
        PULL_REQUEST = "pull_request", "the pull request"
        MESSAGE = "message", "the commit message"

    replay = models.ForeignKey(Replay, models.CASCADE, related_name="tasks")
    commit = models.CharField(max_length=64)
    parent = models.CharField(max_length=64)
    subject = models.TextField()
    text = models.TextField()
    source = models.CharField(max_length=12, choices=Source)
    derived_from = models.JSONField(default=list)  # The files that the text is about. It inherits their restrictions.
    diff = models.TextField()
    # For each suite's key: "new", the tests that pass only with the commit, and "existing", those that pass either way.
    tests = models.JSONField()

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["replay", "commit"], name="one_task_per_commit")]

    def __str__(self) -> str:
        return f"{self.commit[:10]} {self.subject}"

    @property
    def new_tests(self) -> list[str]:
        return [name for suite in self.tests.values() for name in suite["new"]]


class Trial(models.Model):
    """One model's try at one task."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="trials")
    model = models.ForeignKey(ProviderModel, models.SET_NULL, null=True, related_name="+")
    model_name = models.CharField(max_length=200)
    provider_name = models.CharField(max_length=60)
    job = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="+")
    seconds = models.FloatField(default=0)  # From the brief to QUAD's verdict.

    is_solved = models.BooleanField(null=True)  # None until it has been judged.
    verdict = models.CharField(max_length=15, choices=Verdict, blank=True)  # QUAD's own. Empty if there is no change.
    was_red = models.BooleanField(default=False)  # The first verification failed.
    failing = models.JSONField(default=list)  # Of the task's tests.
    explanation = models.TextField(blank=True)  # The model's, or why there is no change.
    diff = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.model_name} on {self.task}"

    def get_absolute_url(self) -> str:
        replay = self.task.replay
        place = replay.repository.organization.slug, replay.repository.name
        return reverse("agents:trial", args=[*place, replay.pk, self.pk])
