from django.db import models

from quad.accounts.models import Membership


class Notification(models.Model):
    class Email(models.TextChoices):
        NONE = "none"
        WAITING = "waiting"
        SENDING = "sending"  # It stays so if the worker dies, because nobody can tell whether the mail left.
        SENT = "sent"
        FAILED = "failed"

    member = models.ForeignKey(Membership, models.CASCADE, related_name="notifications")
    text = models.TextField()
    url = models.TextField()
    is_read = models.BooleanField(default=False)
    email = models.CharField(max_length=8, choices=Email, default=Email.NONE)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["member"], condition=models.Q(is_read=False), name="unread_notifications")]

    def __str__(self) -> str:
        return self.text
