from django.db import models
from django.urls import reverse
from pgvector.django import VectorField

from gitops.models import Change, Repository
from quad.models import Job, Organization, Project, User
from quality.lessons.metrics.models import Attempt
from tickets.models import Ticket

MAX_FIELD_LENGTH = 600


class Origin(models.TextChoices):
    """From the least trusted up: when two lessons merge, the more trusted wording is kept."""

    ESCALATION = "escalation", "Unsolved failure"
    FIX = "fix", "Fixed failure"
    REVIEW = "review", "Reviewer's correction"
    NOTE = "note", "Note"

    @property
    def trust(self) -> int:
        return list(Origin).index(self)


FAILURES = (Origin.ESCALATION, Origin.FIX)


class Worded(models.Model):
    problem = models.TextField()
    cause = models.TextField(blank=True)
    fix = models.TextField(blank=True)
    origin = models.CharField(max_length=12, choices=Origin)
    # The files that its author had seen. The words inherit their restrictions.
    derived_from = models.JSONField(default=list)
    # With neither, it holds for the whole organization.
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="+")
    repository = models.ForeignKey(Repository, models.CASCADE, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.problem

    @property
    def text(self) -> str:
        return " ".join(filter(None, (self.problem, self.cause, self.fix)))

    @property
    def scope(self) -> Repository | Project | None:
        return self.repository or self.project


class Lesson(Worded):
    class Standing(models.TextChoices):
        PATTERN = "pattern"  # In every prompt.
        LESSON = "lesson"  # In the prompts that it bears on.
        RETIRED = "retired"

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="lessons")
    standing = models.CharField(max_length=10, choices=Standing, default=Standing.LESSON)
    promoted_at = models.DateTimeField(null=True)  # Kept after a demotion, so that it is not promoted again.
    is_edited = models.BooleanField(default=False)
    vector = VectorField(null=True)
    vector_model = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]

    def get_absolute_url(self) -> str:
        return reverse("quality:lesson", args=[self.organization.slug, self.pk])


class Occurrence(Worded):
    """One time that a lesson was learned, in the words of that time."""

    lesson = models.ForeignKey(Lesson, models.CASCADE, related_name="occurrences")
    is_repeat = models.BooleanField(default=False)
    ticket = models.ForeignKey(Ticket, models.SET_NULL, null=True, related_name="+")
    attempt = models.OneToOneField(Attempt, models.SET_NULL, null=True, related_name="occurrence")
    change = models.ForeignKey(Change, models.SET_NULL, null=True, related_name="lesson_occurrences")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["id"]


class Use(models.Model):
    """A lesson was chosen for a job's prompts."""

    lesson = models.ForeignKey(Lesson, models.CASCADE, related_name="uses")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["lesson", "job"], name="one_use_per_job")]

    def __str__(self) -> str:
        return str(self.lesson)
