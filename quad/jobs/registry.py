"""What kinds of job there are. Each app declares its own in a `tasks` module."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from quad.accounts.models import Membership, Role
from quad.jobs.models import Job, Queue
from quad.jobs.running import RunningJob

Handler = Callable[[RunningJob], dict[str, Any] | None]


@dataclass(frozen=True)
class JobKind:
    name: str
    queue: Queue
    need: Role
    handler: Handler
    is_private: bool = False
    is_steerable: bool = False


KINDS: dict[str, JobKind] = {}
SCHEDULES: dict[str, timedelta] = {}


def job_kind(
    name: str, queue: Queue, *, need: Role = Role.DEVELOPER, is_private: bool = False, is_steerable: bool = False
) -> Callable[[Handler], JobKind]:
    """Declare a job. Its handler may run more than once, and returns what the API gives as `data`.

    The name is stored with each job, so it must not change. `need` is the role that may start, cancel or resume it.
    A private job exists only for the person who started it. A steerable one takes messages while it runs.
    """

    def register(handler: Handler) -> JobKind:
        KINDS[name] = JobKind(name, queue, need, handler, is_private, is_steerable)
        return KINDS[name]

    return register


def is_steerable(job: Job) -> bool:
    return job.kind in KINDS and KINDS[job.kind].is_steerable


def may_control(member: Membership, job: Job) -> bool:
    """Whether they may cancel it, continue it or try it again."""
    return job.kind in KINDS and member.has_role(KINDS[job.kind].need)


def is_hidden_from(member: Membership, job: Job) -> bool:
    return job.kind in KINDS and KINDS[job.kind].is_private and job.started_by_id != member.user_id


def every(interval: timedelta) -> Callable[[Callable[[], None]], Callable[[], None]]:
    """Run a module-level function on a schedule, in the batch cluster."""

    def register(function: Callable[[], None]) -> Callable[[], None]:
        SCHEDULES[f"{function.__module__}.{function.__name__}"] = interval
        return function

    return register
