from django.db import models

from gitops.models import Change
from quality.gates.reports import Outcome, Status


class GateReport(models.Model):
    """One gate's outcome for a change. Like the change, it never alters."""

    change = models.ForeignKey(Change, models.CASCADE, related_name="gate_reports")
    name = models.CharField(max_length=12)
    status = models.CharField(max_length=12)
    reasons = models.JSONField(default=list)
    details = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["change", "name"], name="one_report_per_gate")]

    def __str__(self) -> str:
        return f"{self.name}: {self.status}"

    @property
    def outcome(self) -> Outcome:
        return Outcome(self.name, Status(self.status), self.reasons, self.details)
