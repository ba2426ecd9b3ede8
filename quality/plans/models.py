from django.db import models

from quad.models import User
from quality.plans.plan import Plan
from tickets.models import Ticket


class TicketPlan(models.Model):
    """A ticket's test plan."""

    ticket = models.OneToOneField(Ticket, models.CASCADE, related_name="test_plan")
    content = models.JSONField()
    derived_from = models.JSONField(default=list)  # The files that the model had seen.
    is_recorded = models.BooleanField(default=False)
    edited_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    updated_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"Test plan of {self.ticket}"

    @property
    def version(self) -> str:
        return self.updated_at.isoformat()

    @property
    def plan(self) -> Plan:
        return Plan.model_validate(self.content)
