"""Reads a repository's new requests, acts on them, and posts the replies that are due."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from django.utils import timezone

from agents.forge_issues.dispatch import Dispatch
from agents.forge_issues.events import OVERLAP, Event, changed_issues, events_on
from agents.forge_issues.importing import import_issue
from agents.forge_issues.models import IssueRequest, IssueTrigger
from agents.forge_issues.replies import due_replies, post_reply
from gitops.forges import Forge, ForgeError, ForgeIssue, RateLimited
from gitops.models import Repository
from quad.core.errors import Forbidden, QuadError
from quad.jobs.running import RunningJob
from quad.security.masking import mask
from tickets.importing.items import link_in

Outcome = IssueRequest.Outcome


def trigger_lock(repository: Repository) -> str:
    return f"issue requests {repository.job_subject}"


def request_for(trigger: IssueTrigger, event: Event, outcome: str = "") -> IssueRequest:
    issue = event.issue
    return IssueRequest(
        trigger=trigger,
        event=event.name,
        number=issue.number,
        url=link_in(issue.url),
        author=event.author,
        outcome=outcome,
    )


class Reading:
    """The caller holds `exclusive(trigger_lock(repository))`."""

    def __init__(self, job: RunningJob, trigger: IssueTrigger, forge: Forge) -> None:
        self.job, self.trigger, self.forge = job, trigger, forge
        self.problems: list[str] = []

    def run(self) -> None:
        began, since = timezone.now(), self.trigger.read_at - OVERLAP
        for issue in changed_issues(self.forge, since):
            with self._noting_failure():
                self._read(issue, since)
        if not self.problems:  # Or else the next reading must cover this one's time again.
            IssueTrigger.objects.filter(pk=self.trigger.pk).update(read_at=began)
        for request in due_replies(self.trigger):
            with self._noting_failure():
                post_reply(request, self.forge)

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        """One issue must not hold up the rest."""
        self.job.checkpoint()
        try:
            yield
        except RateLimited:
            raise
        except ForgeError as error:
            self.problems.append(error.message)

    def _read(self, issue: ForgeIssue, since: datetime) -> None:
        seen = set(self.trigger.requests.filter(number=issue.number).values_list("event", flat=True))
        new = [event for event in events_on(self.forge, issue, since) if event.name not in seen]
        reasons = {event: self._reason_to_ignore(event) for event in new}
        for event, reason in reasons.items():
            request = request_for(self.trigger, event)
            if reason:
                request.outcome, request.reason = Outcome.IGNORED, reason
                request.save()
            else:
                self._take_up(request, event, seen_at=max(one.created_at for one in new if not reasons[one]))

    def _reason_to_ignore(self, event: Event) -> str:
        if not event.issue.is_open:
            return "The issue is closed."
        can_write = self.forge.can_write(event.author)
        if can_write is None:
            host = self.trigger.repository.get_forge_display()
            return (
                f"{host} would not tell whether they have write access. Make QUAD's account an admin of the repository."
            )
        return "" if can_write else "They have no write access."

    def _take_up(self, request: IssueRequest, event: Event, seen_at: datetime) -> None:
        try:
            if (sponsor := self.trigger.acting_sponsor) is None:
                raise Forbidden(
                    "The person who turned this on is no longer a maintainer in QUAD. "
                    "A maintainer can take it over in the repository's settings there."
                )
            request.ticket = ticket = import_issue(self.trigger.repository, self.forge, event, seen_at)
            with self.job.writing():  # The row commits with the job that it stands for.
                request.outcome, request.job = Dispatch(event, ticket, sponsor).run()
                request.save()
        except ForgeError:
            raise
        except QuadError as error:
            request.outcome, request.reason = Outcome.DECLINED, mask(error.message)
            request.link = error.details.get("url", "")
            request.save()
