"""The two gates that come before any code, and so belong to a ticket."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from django.db import transaction

from quad.core.text import storable_json
from quality.gates.context import Answer, Gap, Knowledge, judge_context
from quality.gates.models import Assessment
from quality.gates.policy import Policy
from quality.gates.reports import Outcome
from quality.gates.services import policy_for
from quality.gates.size import Size, judge_size
from tickets.models import Ticket


def _wording(ticket: Ticket) -> str:
    return hashlib.sha256(f"{ticket.title}\n{ticket.description}".encode()).hexdigest()


@dataclass(frozen=True)
class Readiness:
    """It is judged whenever it is read, so that a ticket that waits is freed by a change of thresholds."""

    assessment: Assessment
    policy: Policy

    @classmethod
    def of(cls, ticket: Ticket) -> "Readiness":
        top = ticket.parent or ticket
        assessment = Assessment.objects.filter(ticket=top).first() or Assessment(wording=_wording(top))
        assessment.ticket = top
        return cls(assessment, policy_for(ticket.organization_id))

    @property
    def is_current(self) -> bool:
        return self.assessment.wording == _wording(self.assessment.ticket)

    @property
    def size(self) -> Outcome:
        claimed = self.assessment.size if self.is_current else None
        return judge_size(Size(**claimed) if claimed else None, self.policy, self.assessment.choice)

    @property
    def context(self) -> Outcome:
        claimed = self.assessment.knowledge if self.is_current else None
        return judge_context(Knowledge(**claimed) if claimed else None, self.policy, self.answers)

    @property
    def questions(self) -> list[Gap]:
        return Knowledge(**self.assessment.knowledge or {}).questions

    @property
    def answers(self) -> list[Answer]:
        return [Answer(**answer) for answer in self.assessment.answers]


def lock_assessment(ticket: Ticket) -> Assessment:
    top = ticket.parent or ticket
    return Assessment.objects.select_for_update().get_or_create(ticket=top, defaults={"wording": _wording(top)})[0]


@transaction.atomic
def record_claims(ticket: Ticket, size: Size | None, knowledge: Knowledge | None, seen: Iterable[str]) -> None:
    """`seen` is the files that the model was shown. A subtask's size says nothing of the whole."""
    assessment, wording = lock_assessment(ticket), _wording(ticket.parent or ticket)
    if assessment.wording != wording:
        assessment.wording, assessment.choice, assessment.proposed_steps = wording, "", []
        assessment.size = assessment.knowledge = None
    if size and not ticket.parent_id:
        assessment.size = storable_json(size.model_dump())
    if knowledge and (knowledge.gaps is not None or assessment.knowledge is None):
        assessment.knowledge = storable_json(knowledge.model_dump())
    assessment.derived_from = sorted({*assessment.derived_from, *filter(ticket.repository.path_rules.local_only, seen)})
    assessment.save()
