"""Calls the gateway the way that a pipeline does: from a job."""

import itertools
from dataclasses import dataclass, field

from django.utils import timezone

from agents.gateway.activities import Activity
from agents.gateway.calls import ask, run_for
from agents.gateway.prompt import Part, Prompt
from quad.jobs.models import Job, Queue, State
from quad.jobs.registry import job_kind
from quad.jobs.runner import run_job
from quad.jobs.services import start_job

_handlers = {}
_numbers = itertools.count()


@job_kind("tests.gateway", Queue.INTERACTIVE)
def _run_handler(job):
    return _handlers[job.arguments["number"]](job)


def start(member, handler):
    number = next(_numbers)
    _handlers[number] = handler
    return start_job(_run_handler, by=member, title="A test of the gateway", subject="test", number=number)


def prompt_of(*parts):
    user = [Part(part, "ticket") if isinstance(part, str) else part for part in parts or ["Make fifty ship free."]]
    return Prompt.of([Part("You are a careful programmer.", "instructions", is_stable=True)], user)


@dataclass
class Asked:
    job: Job = None
    replies: list = field(default_factory=list)
    # The seconds for which the job was postponed, each time.
    waits: list = field(default_factory=list)

    @property
    def reply(self):
        assert self.job.state == State.DONE, self.job.error or self.job.question or self.job.state
        return self.replies[-1]

    @property
    def error(self):
        assert self.job.state == State.FAILED, self.job.state
        return self.job.error_status, self.job.error["code"]

    @property
    def message(self):
        return self.job.error["message"]

    @property
    def streamed(self):
        text = ""
        for event in self.job.events.exclude(kind="step"):
            text = text + event.message if event.kind == "text" else ""
        return text

    def run_once(self):
        run_job(str(self.job.pk))
        self.job.refresh_from_db()
        return self

    def run(self):
        """Run the job to its end, skipping over each wait."""
        while self.run_once().job.state == State.QUEUED:
            self.waits.append(round((self.job.run_after - timezone.now()).total_seconds()))
            self.skip_wait()
        return self

    def skip_wait(self):
        from_now = self.job.run_after - timezone.now()
        Job.objects.filter(pk=self.job.pk).update(run_after=timezone.now())
        for provider in self.job.organization.providers.exclude(resting_until=None):
            provider.resting_until -= from_now
            provider.save()


def queued(member, *parts, activity=Activity.IMPLEMENT, ticket=None, repository=None, steps=("only",), **options):
    """A job that asks each step in turn. `parts` are the user's message, unless `prompt` is given."""
    asked = Asked()
    prompt = options.pop("prompt", None) or prompt_of(*parts)

    def handler(job):
        run = run_for(job, repository=repository, ticket=ticket)
        asked.replies.clear()
        for step in steps:
            asked.replies.append(ask(job, run, step, activity, prompt, **options))

    asked.job = start(member, handler)
    return asked


def asking(member, *parts, **options):
    return queued(member, *parts, **options).run()
