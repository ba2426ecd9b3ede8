from collections.abc import Sequence

from django.db import transaction

from quad.accounts import audit
from quad.accounts.models import AccessLink, Membership, Organization, Role, User
from quad.core.errors import Conflict


def require_an_admin_without(leaving: Sequence[Membership]) -> None:
    """Call it in the transaction that removes them, or lowers their role."""
    organizations = Organization.objects.filter(
        pk__in=[member.organization_id for member in leaving if member.is_admin]
    )
    # The lock keeps two admins from removing each other at once.
    for organization in organizations.order_by("pk").select_for_update(no_key=True):
        admins = organization.memberships.filter(role=Role.ADMIN, user__is_active=True)
        if not admins.exclude(pk__in=[member.pk for member in leaving]).exists():
            names = [str(member) for member in leaving if member.is_admin and member.organization == organization]
            who = f"{names[0]} is the only admin" if len(names) == 1 else f"{' and '.join(names)} are the only admins"
            raise Conflict(f"{who} of {organization}. Make someone else an admin first.")


def require_an_operator_without(user: User) -> None:
    """Call it in the transaction that deactivates them, or takes their rights."""
    operators = User.objects.filter(is_superuser=True, is_active=True).order_by("pk").select_for_update(no_key=True)
    if list(operators) == [user]:
        raise Conflict(f"{user} is the only operator. Make someone else an operator first.")


@transaction.atomic
def change_role(*, member: Membership, role: str, actor: Membership) -> list[str]:
    """Return whose invitations ended with it: a link is only as good as the admin who made it."""
    actor.require(Role.ADMIN)
    if role == member.role:
        return []
    require_an_admin_without([member])
    audit.record(actor, "member.role_changed", member.user.email, f"from {member.role} to {role}")
    ended = AccessLink.objects.filter(created_by=member)
    invited = list(ended.live().filter(kind=AccessLink.Kind.INVITATION).values_list("email", flat=True))
    ended.delete()
    member.role = role
    member.save(update_fields=["role"])
    member.organization.access_links.filter(email=member.user.email).update(role=role)
    return invited


@transaction.atomic
def remove_member(*, member: Membership, actor: Membership) -> None:
    actor.require(Role.ADMIN)
    require_an_admin_without([member])
    audit.record(actor, "member.removed", member.user.email)
    AccessLink.objects.filter(organization=member.organization, email=member.user.email).delete()
    reset_links = AccessLink.objects.filter(kind=AccessLink.Kind.RESET, email=member.user.email)
    reset_links.filter(created_by__organization=member.organization).delete()
    member.delete()
