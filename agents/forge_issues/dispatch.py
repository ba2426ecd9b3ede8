"""What a request from someone with write access leads to, given how far the work on its ticket is."""

from dataclasses import dataclass

from agents.forge_issues.events import Event
from agents.forge_issues.models import IssueRequest
from agents.forge_issues.replies import can_be_answered_in_words, mark_of_job
from agents.loop.steering import send_message
from agents.pipelines.tasks import request_changes, start_implementation
from gitops.models import Change, PullRequest
from quad.core.absolute_urls import absolute_url
from quad.core.errors import Conflict
from quad.core.markdown import as_code
from quad.jobs.models import UNFINISHED, Job, State
from quad.jobs.registry import is_steerable
from quad.jobs.services import add_step, resume_job
from quad.models import Membership
from quality.review.bases import pending_changes
from tickets.models import CLOSED, Ticket
from tickets.services import add_comment, record_history

Outcome = IssueRequest.Outcome


class GoElsewhere(Conflict):
    def __init__(self, message: str, url: str) -> None:
        super().__init__(message, url=url)


@dataclass(frozen=True)
class Dispatch:
    """The caller holds a transaction."""

    event: Event
    ticket: Ticket
    sponsor: Membership

    def run(self) -> tuple[Outcome, Job]:
        family = [self.ticket, *self.ticket.subtasks.all()]
        change = pending_changes(family).first()
        subjects = [one.job_subject for one in (*family, change) if one]
        jobs = Job.objects.filter(organization=self.sponsor.organization, subject__in=subjects, state__in=UNFINISHED)
        if job := next(filter(is_steerable, jobs.select_for_update(no_key=True)), None):
            self._join(job)
            return Outcome.JOINED, job
        job = self._revise(change) if change else self._implement(family)
        add_step(job, f"Asked for by {self._who}")
        return Outcome.STARTED, job

    @property
    def _who(self) -> str:
        return f"{self.event.author} on issue #{self.event.issue.number}"

    def _join(self, job: Job) -> None:
        # Only what was written under the question answers it.
        if job.state == State.WAITING and any(mark_of_job(job) in reply for reply in self.event.replies_before):
            if not can_be_answered_in_words(job):
                raise GoElsewhere(
                    "A comment cannot decide this. A member has to, in QUAD.", absolute_url(job.get_absolute_url())
                )
            add_step(job, f"Answered by {self._who}")
            resume_job(job=job, actor=self.sponsor, answer=self.event.message)
        elif self.event.message:
            send_message(job=job, actor=self.sponsor, text=f"From {self._who}: {self.event.message}")

    def _revise(self, change: Change) -> Job:
        if not self.event.message:
            raise GoElsewhere(
                "A change is waiting for review already. To have it revised, comment /quad and what should change.",
                absolute_url(change.get_absolute_url()),
            )
        record_history(self.ticket, None, f"was asked by {self._who} to revise the change")
        return request_changes(change=change, actor=self.sponsor, message=self.event.message)

    def _implement(self, family: list[Ticket]) -> Job:
        if pull_request := PullRequest.objects.filter(tickets__in=family, state=PullRequest.State.OPEN).first():
            address = pull_request.forge_url or absolute_url(pull_request.get_absolute_url())
            raise GoElsewhere("This issue has an open pull request. Ask for changes there.", address)
        record_history(self.ticket, None, f"was asked by {self._who} to implement this")
        if message := self.event.message:
            body = f"{as_code(self.event.author)} wrote on the issue:\n\n{message}"
            add_comment(ticket=self.ticket, actor=self.sponsor, body=body)
        has_plan = self.ticket.subtasks.exclude(status__in=CLOSED).exists()
        return start_implementation(ticket=self.ticket, actor=self.sponsor, all_subtasks=has_plan)
