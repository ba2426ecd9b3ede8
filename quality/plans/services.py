"""Writing a ticket's test plan, by a model or by hand."""

from django.db import transaction

from quad.core.errors import Conflict, InvalidInput
from quad.models import Membership, Role
from quality.plans.models import TicketPlan
from quality.plans.plan import Plan
from tickets.models import Ticket
from tickets.services import record_history


@transaction.atomic
def save_plan(*, ticket: Ticket, plan: Plan, actor: Membership, replacing: str | None = None) -> None:
    """`replacing` is the version that the person was shown, or "" if there was no plan."""
    actor.require(Role.DEVELOPER)
    stored = TicketPlan.objects.select_for_update().filter(ticket=ticket).first()
    if stored and replacing not in (None, stored.version):
        raise Conflict(f"{stored.edited_by or 'The model'} changed the plan while you were editing.")
    plan = plan.tidied()
    if not plan.criteria:
        raise InvalidInput("A test plan needs at least one criterion.")
    fields = {"content": plan.model_dump(mode="json"), "edited_by": actor.user}
    _, is_new = TicketPlan.objects.update_or_create(ticket=ticket, defaults=fields)
    record_history(ticket, actor, "wrote the test plan" if is_new else "edited the test plan")


@transaction.atomic
def delete_plan(*, ticket: Ticket, actor: Membership) -> None:
    actor.require(Role.DEVELOPER)
    if TicketPlan.objects.filter(ticket=ticket).delete()[0]:
        record_history(ticket, actor, "deleted the test plan")
