from django.db import models

from quad.models import Organization


class StoredSums(models.Model):
    """The Usage page's figures for a period with too many operations to add up for each visit."""

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="+")
    first_day = models.DateField()
    last_day = models.DateField()
    sums = models.JSONField()
    made_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["organization", "first_day", "last_day"], name="one_sum_per_period")
        ]

    def __str__(self) -> str:
        return f"{self.first_day} to {self.last_day}"
