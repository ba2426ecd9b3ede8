"""Each member's inbox."""

from collections.abc import Iterable

from django.db import models

from quad.accounts.models import Membership
from quad.text import one_line


class Notification(models.Model):
    member = models.ForeignKey(Membership, models.CASCADE, related_name="notifications")
    text = models.TextField()
    url = models.TextField()
    is_read = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.text


def notify(members: Iterable[Membership], text: str, url: str) -> None:
    Notification.objects.bulk_create(Notification(member=member, text=one_line(text), url=url) for member in members)
