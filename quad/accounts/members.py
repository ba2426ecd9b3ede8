from django.db import transaction

from quad.accounts import audit
from quad.accounts.models import AccessLink, Membership, Organization, Role
from quad.core.errors import Conflict


def _require_another_admin(member: Membership) -> None:
    # The lock keeps two admins from removing each other at once.
    Organization.objects.select_for_update(no_key=True).get(pk=member.organization_id)
    if not member.organization.memberships.filter(role=Role.ADMIN).exclude(pk=member.pk).exists():
        raise Conflict(f"{member} is the only admin. Make someone else an admin first.")


@transaction.atomic
def change_role(*, member: Membership, role: str, actor: Membership) -> None:
    actor.require(Role.ADMIN)
    if member.is_admin and role != Role.ADMIN:
        _require_another_admin(member)
    audit.record(actor, "member.role_changed", member.user.email, f"from {member.role} to {role}")
    member.role = role
    member.save(update_fields=["role"])


@transaction.atomic
def remove_member(*, member: Membership, actor: Membership) -> None:
    actor.require(Role.ADMIN)
    if member.is_admin:
        _require_another_admin(member)
    audit.record(actor, "member.removed", member.user.email)
    AccessLink.objects.filter(organization=member.organization, email=member.user.email).delete()
    member.delete()
