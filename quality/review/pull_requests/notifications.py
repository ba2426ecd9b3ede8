from typing import Any

from django.dispatch import receiver

from gitops.models import PullRequest
from gitops.signals import pull_request_opened
from quad.notifications.services import notify


@receiver(pull_request_opened)
def notify_maintainers(*, pull_request: PullRequest, **_: Any) -> None:
    """Of a pull request that was opened in QUAD by someone who may not merge it."""
    if pull_request.is_external:
        return
    members = pull_request.repository.organization.memberships.select_related("user")
    maintainers = [member for member in members if member.is_maintainer]
    if all(member.user_id != pull_request.opened_by_id for member in maintainers):
        text = f"{pull_request} needs a maintainer to {'review and ' * pull_request.is_draft}merge it"
        notify(maintainers, f"{text}: {pull_request.title}", pull_request.get_absolute_url())
