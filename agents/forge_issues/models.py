from django.db import models

from gitops.models import Repository
from quad.models import Job, Membership
from tickets.models import Ticket


class IssueTrigger(models.Model):
    """A repository has one for as long as its issues may start work."""

    repository = models.OneToOneField(Repository, models.CASCADE, related_name="issue_trigger")
    # An account on a forge is not a member, so the work uses the name and budget of whoever turned this on.
    sponsor = models.ForeignKey(Membership, models.SET_NULL, null=True, related_name="+")
    read_at = models.DateTimeField()  # When the last complete reading began.
    problem = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"Issues of {self.repository}"

    @property
    def job_subject(self) -> str:
        return f"issue-requests:{self.repository_id}"

    @property
    def acting_sponsor(self) -> Membership | None:
        sponsor = self.sponsor
        return sponsor if sponsor and sponsor.is_maintainer and sponsor.user.is_active else None


class IssueRequest(models.Model):
    """A label or a command that QUAD has seen. Its row is what keeps it from counting twice."""

    class Outcome(models.TextChoices):
        EARLIER = "earlier", "Made before this was turned on"
        IGNORED = "ignored", "Ignored"
        DECLINED = "declined", "Not started"
        STARTED = "started", "Started"
        JOINED = "joined", "Passed to the agent"

    trigger = models.ForeignKey(IssueTrigger, models.CASCADE, related_name="requests")
    event = models.CharField(max_length=200)  # Such as "label 12" or "comment 345".
    number = models.PositiveIntegerField()
    url = models.TextField(blank=True)
    author = models.TextField(blank=True)
    outcome = models.CharField(max_length=10, choices=Outcome)
    reason = models.TextField(blank=True)  # Why it was ignored or declined.
    link = models.TextField(blank=True)  # Where to go instead.
    ticket = models.ForeignKey(Ticket, models.SET_NULL, null=True, related_name="+")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    last_reply = models.CharField(max_length=100, blank=True)  # Its mark.
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["trigger", "number", "event"], name="one_request_per_event")]

    def __str__(self) -> str:
        return f"#{self.number}: {self.event}"
