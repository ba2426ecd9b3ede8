from django.db import models

from gitops.models import Repository


class Validation(models.Model):
    """What validation found between two trees. Any change with the same two shares it."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="+")
    base_tree = models.CharField(max_length=64)
    tree = models.CharField(max_length=64)
    findings = models.JSONField(default=list)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "base_tree", "tree"], name="one_validation")]

    def __str__(self) -> str:
        return f"Validation of {self.tree[:10]}"
