"""The audit log, for each organization's admins."""

from django.db import models

from quad.accounts.models import Membership, Organization, User
from quad.core.text import one_line


class AuditEntry(models.Model):
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="audit_entries")
    actor = models.CharField(max_length=254)  # Text, so that the entry outlives the account.
    action = models.CharField(max_length=60)
    subject = models.TextField()
    detail = models.TextField(blank=True)
    created_at = models.DateTimeField("time", auto_now_add=True)

    class Meta:
        verbose_name_plural = "audit trail"
        ordering = ["-id"]
        indexes = [models.Index(fields=["organization", "-id"])]

    def __str__(self) -> str:
        return f"{self.actor}: {self.action} {self.subject}"


def record(by: Membership | Organization, action: str, subject: object, detail: str = "") -> None:
    """Pass the organization itself for what the command line, or QUAD on its own, does to it."""
    organization, actor = (by.organization, by.user.email) if isinstance(by, Membership) else (by, "QUAD")
    AuditEntry.objects.create(
        organization=organization, actor=actor, action=action, subject=one_line(str(subject)), detail=one_line(detail)
    )


def record_for(user: User, action: str, detail: str = "", *, by_command: bool = False) -> None:
    """What happens to a person's own account concerns each of their organizations."""
    for member in user.memberships.select_related("organization"):
        record(member.organization if by_command else member, action, user.email, detail)
