from django.db import models
from django.utils import timezone

from gitops.models.repositories import Repository


class CachedAnswer(models.Model):
    """An answer of the forge's API, for when it says that nothing has changed. Any of them may be deleted."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="cached_answers")
    key = models.CharField(max_length=64)
    etag = models.TextField()
    content = models.TextField()  # The headers and the body, as JSON text: jsonb refuses some characters.
    stored_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "key"], name="one_cached_answer_per_key")]

    def __str__(self) -> str:
        return self.etag
