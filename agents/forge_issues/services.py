"""Turns starting from issues on and off."""

from django.db import transaction
from django.utils import timezone

from agents.forge_issues.events import OVERLAP, changed_issues, events_on
from agents.forge_issues.models import IssueRequest, IssueTrigger
from agents.forge_issues.reading import request_for, trigger_lock
from gitops.forges import Unsupported, forge_for
from gitops.models import Repository
from quad.accounts import audit
from quad.core.locks import exclusive
from quad.models import Membership, Role


def _begin(repository: Repository, actor: Membership) -> None:
    """The first reading will reach back before now, so what is there already is marked as seen. No clock is trusted."""
    now, forge = timezone.now(), forge_for(repository)
    since = now - OVERLAP
    earlier = [event for issue in changed_issues(forge, since) for event in events_on(forge, issue, since)]
    with transaction.atomic():
        trigger = IssueTrigger.objects.create(repository=repository, sponsor=actor, read_at=now)
        IssueRequest.objects.bulk_create(request_for(trigger, event, IssueRequest.Outcome.EARLIER) for event in earlier)


def turn_on(*, repository: Repository, actor: Membership) -> None:
    """The work then uses this maintainer's name and budget. If it is on already, they take it over."""
    actor.require(Role.MAINTAINER)
    repository.require_active()
    if not repository.is_hosted:
        raise Unsupported(f"{repository} is plain git, which has no issues. Choose its Git host in its settings.")
    with exclusive(trigger_lock(repository)):
        if not IssueTrigger.objects.filter(repository=repository).update(sponsor=actor):
            _begin(repository, actor)
    audit.record(actor, "repository.start_from_issues", repository, "on")


def turn_off(*, repository: Repository, actor: Membership) -> None:
    """Jobs that have begun go on, but QUAD reads and writes no more on their issues."""
    actor.require(Role.MAINTAINER)
    with exclusive(trigger_lock(repository)):
        if IssueTrigger.objects.filter(repository=repository).delete()[0]:
            audit.record(actor, "repository.start_from_issues", repository, "off")
