import uuid
from typing import ClassVar

from django.db import models
from django.urls import reverse

from quad.models import User
from tickets.models.tickets import Ticket


class AttachmentManager(models.Manager["Attachment"]):
    def get_queryset(self) -> models.QuerySet["Attachment"]:
        """The bytes are read only when they are used."""
        return super().get_queryset().defer("content")


class Attachment(models.Model):
    class MediaType(models.TextChoices):
        """Told from the bytes, never from the name or the sender. A browser runs none of these."""

        PNG = "image/png"
        JPEG = "image/jpeg"
        GIF = "image/gif"
        WEBP = "image/webp"
        TEXT = "text/plain"  # SVG and HTML too.
        BINARY = "application/octet-stream"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    ticket = models.ForeignKey(Ticket, models.CASCADE, related_name="attachments")
    name = models.CharField(max_length=200)  # Safe as a file's name, and unique on its ticket.
    size = models.PositiveBigIntegerField()
    media_type = models.CharField(max_length=30, choices=MediaType)
    content = models.BinaryField()
    uploaded_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")  # Empty when imported.
    created_at = models.DateTimeField(auto_now_add=True)

    objects: ClassVar[AttachmentManager] = AttachmentManager()

    class Meta:
        ordering = ["created_at"]
        constraints = [models.UniqueConstraint(fields=["ticket", "name"], name="one_attachment_per_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("tickets:attachment", args=[self.ticket.organization.slug, self.pk])

    @property
    def is_image(self) -> bool:
        return self.media_type.startswith("image/")

    @property
    def is_text(self) -> bool:
        return self.media_type == self.MediaType.TEXT

    @property
    def markdown(self) -> str:
        """Shows it in a description or a comment."""
        label = self.name.replace("[", "(").replace("]", ")").replace("`", "'")
        return f"{'!' * self.is_image}[{label}]({self.get_absolute_url()})"
