from django.db import models

from agents.gateway.models import Run
from gitops.models import Change


class Suggestion(models.Model):
    """Where a change came from."""

    change = models.OneToOneField(Change, models.CASCADE, related_name="suggestion")
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="suggestions")
    # What the model said beside the diff, such as its decisions and confidence. Claims, not facts.
    claims = models.JSONField(default=dict)
    # The files whose content the model had seen. What it wrote inherits their restrictions.
    derived_from = models.JSONField(default=list)
    is_recorded = models.BooleanField(default=False)
    # The claims as the server checked them, reply by reply: a `quality.gates.trail.Trail`.
    trail = models.JSONField(default=dict)
    # True if QUAD pushed it as a draft pull request, with nobody's approval.
    is_automatic = models.BooleanField(default=False)

    def __str__(self) -> str:
        return str(self.change)
