"""Fetching is the permission check: another organization's object looks like a missing one."""

from uuid import UUID

from gitops.models import Change, PullRequest, Repository
from quad.core.errors import NotFound
from quad.core.request_cache import cached_per_request
from quad.models import Membership


def access_repository(member: Membership, name: str) -> Repository:
    repository = member.organization.repositories.select_related("project").filter(name=name).first()
    if repository is None:
        raise NotFound(f"Your organization has no repository named {name}.")
    return repository


@cached_per_request
def access_change(member: Membership, change_id: UUID) -> Change:
    changes = Change.objects.select_related("repository", "created_by", "approval", "parent")
    change = changes.filter(repository__organization=member.organization, pk=change_id).first()
    if change is None:
        raise NotFound(f"Your organization has no change with the id {change_id}.")
    change.repository.organization = member.organization
    return change


def access_pull_request(member: Membership, repository: str, number: int) -> PullRequest:
    found = access_repository(member, repository)
    pull_request = found.pull_requests.filter(number=number).first()
    if pull_request is None:
        raise NotFound(f"{repository} has no pull request {found.pull_request_reference(number)}.")
    return pull_request
