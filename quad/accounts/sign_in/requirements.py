"""What an organization requires of a session: single sign-on, a second factor, or both."""

from django.db import transaction
from django.http import HttpRequest

from quad.accounts import audit
from quad.accounts.models import IdentityProvider, Membership, Organization, Role
from quad.accounts.sign_in import sessions
from quad.core.errors import Conflict, Forbidden


class RequirementNotMet(Forbidden):
    code = "sign_in_required"

    def __init__(self, organization: Organization, what: str) -> None:
        super().__init__(f"{organization} requires {what}. Open QUAD in a new tab to sign in that way, then try again.")
        self.organization = organization


def lacks_provider(request: HttpRequest, organization: Organization) -> bool:
    provider_id = organization.required_provider_id
    return provider_id is not None and not sessions.came_through(request, provider_id)


def lacks_second_factor(request: HttpRequest, organization: Organization) -> bool:
    return organization.requires_second_factor and not sessions.passed_second_factor(request)


def is_met(request: HttpRequest, organization: Organization) -> bool:
    return not lacks_provider(request, organization) and not lacks_second_factor(request, organization)


def require_met(request: HttpRequest, organization: Organization) -> None:
    if lacks_provider(request, organization):
        raise RequirementNotMet(organization, f"signing in with {organization.required_provider}")
    if lacks_second_factor(request, organization):
        raise RequirementNotMet(organization, "two-factor authentication")


@transaction.atomic
def store_requirements(by: Membership | Organization, provider: IdentityProvider | None, second_factor: bool) -> None:
    organization = by.organization if isinstance(by, Membership) else by
    if (organization.required_provider, organization.requires_second_factor) == (provider, second_factor):
        return
    organization.required_provider, organization.requires_second_factor = provider, second_factor
    organization.save(update_fields=["required_provider", "requires_second_factor"])
    required = [provider.name if provider else "", "two-factor authentication" if second_factor else ""]
    audit.record(by, "sign_in.changed", organization, f"requires {' and '.join(filter(None, required)) or 'nothing'}")


def set_requirements(
    request: HttpRequest, *, provider: IdentityProvider | None, second_factor: bool, actor: Membership
) -> None:
    """The admin's own session must meet them already, which shows that they can be met."""
    actor.require(Role.ADMIN)
    if provider and not sessions.came_through(request, provider.pk):
        raise Conflict(f"That would lock you out. Sign in with {provider} yourself first.", field="provider")
    if second_factor and not sessions.passed_second_factor(request):
        raise Conflict("That would lock you out. Use two-factor authentication yourself first.", field="second_factor")
    store_requirements(actor, provider, second_factor)
