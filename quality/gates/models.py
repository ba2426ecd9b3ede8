from dataclasses import fields
from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator
from django.db import models

from gitops.models import Change, Repository
from gitops.path_rules import validate_patterns
from quad.models import Organization, User
from quality.gates.policy import Policy, RepositoryRestrictions
from quality.gates.reports import Outcome, Status
from tickets.models import Ticket


def _threshold(label: str, default: int, help_text: str, most: int = 1000) -> Any:
    return models.PositiveSmallIntegerField(
        label, default=default, help_text=help_text, validators=[MaxValueValidator(most)]
    )


class GatePolicy(models.Model):
    organization = models.OneToOneField(Organization, models.CASCADE, related_name="+")
    advisory = ArrayField(models.CharField(max_length=12), default=list, blank=True)
    max_files = _threshold("most files", Policy.max_files, "A ticket with more waits for a split.")
    max_decisions = _threshold("most decisions", Policy.max_decisions, "Independent ones, still to be made.")
    max_layers = _threshold("most layers", Policy.max_layers, "Such as database, service, api and ui.")
    max_assumed_percent = _threshold("most assumptions (%)", Policy.max_assumed_percent, "More blocks.", 100)
    max_ungrounded_percent = _threshold(
        "most decisions without a source (%)", Policy.max_ungrounded_percent, "More blocks.", 100
    )
    min_confidence_percent = _threshold(
        "least confidence (%)", Policy.min_confidence_percent, "Less, in any component, blocks.", 100
    )
    min_decisions_to_block = _threshold(
        "fewest decisions to block", Policy.min_decisions_to_block, "With fewer, the two ratios only flag."
    )
    max_minor_drifts = _threshold(
        "most small departures from the plan", Policy.max_minor_drifts, "The next one on the same ticket blocks."
    )
    max_unflagged_files = _threshold(
        "most files without a flag", Policy.max_unflagged_files, "A change that touches more is flagged."
    )

    class Meta:
        verbose_name_plural = "gate policies"

    def __str__(self) -> str:
        return f"Gates of {self.organization}"

    @property
    def policy(self) -> Policy:
        return Policy(**{field.name: getattr(self, field.name) for field in fields(Policy)})


class RepositoryGates(models.Model):
    repository = models.OneToOneField(Repository, models.CASCADE, related_name="+")
    protected_paths = models.TextField(
        blank=True,
        validators=[validate_patterns],
        help_text="A model's edit to any of these is blocked. One pattern a line, as in .gitignore.",
    )
    max_changed_files = models.PositiveSmallIntegerField(
        "most files that a model may change", null=True, blank=True, help_text="More is blocked. Empty for no limit."
    )
    block_configuration = models.BooleanField("block a model's edit to any configuration", default=False)
    block_deletions = models.BooleanField("block a model's deletion or emptying of any file", default=False)
    second_approver = models.BooleanField("require an approver other than the requester", default=False)
    automatic_draft = models.BooleanField(
        "let a verified change with no flags open a draft pull request by itself", default=False
    )

    def __str__(self) -> str:
        return f"Gates of {self.repository}"

    def clean(self) -> None:
        if self.second_approver and self.automatic_draft:
            raise ValidationError("An automatic draft is pushed with no approver, so choose it or a second approver.")

    @property
    def tightening(self) -> RepositoryRestrictions:
        return RepositoryRestrictions(
            **{field.name: getattr(self, field.name) for field in fields(RepositoryRestrictions)}
        )


class Assessment(models.Model):
    """What was claimed about a ticket before any code, and what people replied. Subtasks share their parent's."""

    ticket = models.OneToOneField(Ticket, models.CASCADE, related_name="+")
    # A digest of the ticket's text. The claims lapse when it is reworded, and the answers do not.
    wording = models.CharField(max_length=64)
    size = models.JSONField(null=True)
    knowledge = models.JSONField(null=True)
    proposed_steps = models.JSONField(default=list)
    # The local-only files that the model had seen. Its questions and steps inherit their restriction.
    derived_from = models.JSONField(default=list)

    choice = models.CharField(max_length=5, blank=True)
    answers = models.JSONField(default=list)
    answered_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")

    def __str__(self) -> str:
        return f"Assessment of {self.ticket}"


class GateReport(models.Model):
    """One gate's outcome for a change. Only keeping a drift alters it."""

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
