"""The context that a job's handler gets, and the exceptions that interrupt it."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils.functional import cached_property

from quad.accounts.models import Membership
from quad.core.errors import Forbidden
from quad.core.text import storable
from quad.jobs.models import Job, JobEvent, Queue, State
from quad.jobs.wakeups import announce
from quad.security.masking import mask

CHECK_EVERY_SECONDS = 0.25


class Interruption(BaseException):
    """Ends a handler without being a failure. No `except Exception` may swallow it."""


class Stopped(Interruption):
    """The job was cancelled, or another worker has taken it over."""


class Paused(Interruption):
    def __init__(self, question: dict[str, Any], result: dict[str, Any]) -> None:
        self.question = question
        self.result = result


class Postponed(Interruption):
    """Frees the worker, and runs the handler again later."""

    def __init__(self, seconds: float, reason: str = "") -> None:
        self.seconds = seconds
        self.reason = reason


class RunningJob:
    def __init__(self, row: Job) -> None:
        self.row = row
        self.id = row.pk
        self.organization = row.organization
        self.arguments: dict[str, Any] = row.arguments
        self.resources = ExitStack()  # Closed when this attempt ends.
        self._checked_at = 0.0

    @cached_property
    def actor(self) -> Membership:
        members = Membership.objects.select_related("user", "organization")
        member = members.filter(organization=self.organization, user_id=self.row.started_by_id or 0).first()
        if member is None:
            raise Forbidden("The person who started this is no longer a member. Start it again.")
        return member

    @property
    def claim(self) -> QuerySet[Job]:
        """The job's row, for as long as this attempt owns it."""
        return Job.objects.filter(pk=self.id, state=State.RUNNING, attempt=self.row.attempt)

    def checkpoint(self) -> None:
        """Stop here if the job was cancelled. Cheap enough to call in a loop."""
        if time.monotonic() - self._checked_at > CHECK_EVERY_SECONDS:
            self._checked_at = time.monotonic()
            if not self.claim.exists():
                raise Stopped

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction that only the job's current owner can enter, and that a cancellation waits for."""
        with transaction.atomic():
            if not self.claim.select_for_update(no_key=True).values_list("pk"):
                raise Stopped
            yield

    def temporary_folder(self, parent: Path) -> Path:
        parent.mkdir(parents=True, exist_ok=True)
        folder = tempfile.TemporaryDirectory(dir=parent, ignore_cleanup_errors=True)
        return Path(self.resources.enter_context(folder)).resolve()

    def report(self, message: str, *, url: str = "", style: str = "", detail: str = "") -> None:
        """Add a line to the timeline."""
        self._add_event(JobEvent.Kind.STEP, mask(message), url=url, style=style, detail=storable(mask(detail)))

    def report_command(self, command: str) -> JobEvent:
        """Its output follows through `update`."""
        return self._add_event(JobEvent.Kind.STEP, mask(command), style=JobEvent.Style.COMMAND)

    def update(self, step: JobEvent, detail: str) -> None:
        with self.writing():
            JobEvent.objects.filter(pk=step.pk).update(detail=storable(mask(detail)))
            self._add_event(JobEvent.Kind.UPDATE, "")

    def stream(self, text: str) -> None:
        self._add_event(JobEvent.Kind.TEXT, text)

    def restart_stream(self) -> None:
        self._add_event(JobEvent.Kind.RESET, "")

    def ask(
        self,
        key: str,
        question: str,
        *,
        button: str = "Continue",
        decline: str = "",
        wants_text: bool = False,
        **result: Any,
    ) -> str:
        """Return a person's answer. Until there is one, the job waits without a worker; then it runs again.

        `decline` labels a second button, which answers "no".
        """
        if key in self.row.answers:
            return str(self.row.answers[key])
        form = {"button": button, "decline": decline, "wants_text": wants_text}
        raise Paused({"key": key, "text": question, **form}, result)

    def answered_by(self, key: str) -> int | None:
        user_id: int | None = self.row.answers.get(f"{key} by")
        return user_id

    def move_to(self, queue: Queue) -> None:
        """Run again on that queue, unless this is it. A quick job that meets slow work leaves the way clear so."""
        if self.row.queue != queue:
            self.claim.update(queue=queue)
            raise Postponed(0)

    def _add_event(self, kind: JobEvent.Kind, message: str, **fields: str) -> JobEvent:
        with self.writing():
            event = JobEvent.objects.create(job=self.row, kind=kind, message=storable(message), **fields)
            announce(self.id)
        return event
