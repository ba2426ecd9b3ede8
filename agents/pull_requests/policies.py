"""Whether QUAD may spend on a pull request automatically, and from whose budget."""

from django.db import transaction

from agents.pull_requests.models import PullRequestPolicy
from gitops.models import PullRequest, Repository
from quad.accounts import audit
from quad.models import Membership, Role


def policy_of(repository: Repository) -> PullRequestPolicy:
    stored = PullRequestPolicy.objects.select_related("set_by__user").filter(repository=repository).first()
    return stored or PullRequestPolicy(repository=repository)


@transaction.atomic
def set_policy(*, repository: Repository, actor: Membership, prepares_follow_ups: bool, reviews: str) -> None:
    actor.require(Role.ADMIN)
    chosen = {"prepares_follow_ups": prepares_follow_ups, "reviews": reviews, "set_by": actor}
    PullRequestPolicy.objects.update_or_create(repository=repository, defaults=chosen)
    detail = f"follow-ups: {'automatic' if prepares_follow_ups else 'on request'}; reviews on opening: {reviews}"
    audit.record(actor, "repository.pull_request_policy", repository, detail)


def sponsor_of(pull_request: PullRequest, policy: PullRequestPolicy) -> Membership | None:
    """Whose budget and inbox automatic work uses: the member who opened it, or else the admin who allowed it."""
    members = pull_request.repository.organization.memberships
    opener = members.filter(user_id=pull_request.opened_by_id or 0).first()
    return next((member for member in (opener, policy.set_by) if member and member.is_developer), None)
