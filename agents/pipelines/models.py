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
