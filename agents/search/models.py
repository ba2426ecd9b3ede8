from django.db import models

from gitops.models import Repository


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
