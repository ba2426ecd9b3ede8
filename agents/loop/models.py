from django.db import models

from agents.gateway.models import Run
from quad.models import Job, User


class Step(models.Model):
    """What the server told the model at one point, such as a command's result, so that it is never done twice."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="steps", db_index=False)
    name = models.TextField()
    parts = models.JSONField(default=list)
    is_error = models.BooleanField(default=False)
    notes = models.JSONField(default=dict)  # Whole texts that the parts only quote from, by file name.
    data = models.JSONField(default=dict)
    # If it changed the work tree: the new one, and each path in which that differs from the run's base.
    tree = models.CharField(max_length=64, blank=True)
    files = models.JSONField(default=dict)  # A mode and a blob, or null for a deletion.

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["run", "name"], name="one_step_per_name")]

    def __str__(self) -> str:
        return self.name


class Blob(models.Model):
    """A file of a step's tree. Mirrors are caches, and the next worker may have another."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="blobs", db_index=False)
    sha = models.CharField(max_length=64)
    content = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "sha"], name="one_blob_per_run")]

    def __str__(self) -> str:
        return self.sha


class Instruction(models.Model):
    """What a person sends to a running job: a message for the model, or the order to stop and keep its work."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="instructions")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    text = models.TextField(blank=True)
    is_stop = models.BooleanField(default=False)
    read_at_step = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.text or "Stop"
