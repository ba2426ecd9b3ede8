from django.db import models

from gitops.models import Repository
from quad.models import Job
from tickets.models import Ticket


class Run(models.Model):
    """The model calls of one job."""

    job = models.OneToOneField(Job, models.CASCADE, related_name="run")
    repository = models.ForeignKey(Repository, models.CASCADE, null=True, related_name="runs")
    ticket = models.ForeignKey(Ticket, models.SET_NULL, null=True, related_name="runs")
    # What the job has settled on, such as its base commit, so that it asks the same questions when it resumes.
    pins = models.JSONField(default=dict)

    def __str__(self) -> str:
        return str(self.job)
