from django.db import models

from gitops.models import Repository
from quad.models import Organization


class AgentRules(models.Model):
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="agent_rules")
    repository = models.ForeignKey(
        Repository, models.CASCADE, null=True, blank=True, help_text="Leave it empty for every repository."
    )
    text = models.TextField("rules", help_text="Sent with every analysis and implementation, so keep them short.")

    class Meta:
        verbose_name = verbose_name_plural = "agent rules"

    def __str__(self) -> str:
        return f"Rules for {self.repository or self.organization}"


class MapSummary(models.Model):
    """A model's sentence or two on a key file or on the architecture. It holds for as long as what it was made from."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="map_summaries", db_index=False)
    # A file's blob or, for the architecture, the hash of what the model was shown.
    digest = models.CharField(max_length=64)
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "digest"], name="one_summary_per_digest")]

    def __str__(self) -> str:
        return self.text
