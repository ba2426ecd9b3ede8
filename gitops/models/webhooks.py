from django.db import models
from django.utils import timezone

from gitops.models.repositories import Repository
from quad.jobs.models import Job


class Delivery(models.Model):
    """A webhook. Its body is not kept, only what it tells QUAD to read again from the forge."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="deliveries")
    forge_id = models.CharField(max_length=100)
    event = models.CharField(max_length=120)
    hint = models.JSONField(default=dict)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    received_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "deliveries"
        ordering = ["-received_at", "-id"]
        constraints = [models.UniqueConstraint(fields=["repository", "forge_id"], name="one_delivery_per_forge_id")]

    def __str__(self) -> str:
        return self.event
