"""What a tool is. Its function's signature is its input schema, and its docstring is what an agent reads about it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from quad.jobs.models import Job
from quad.models import Role

Result = dict[str, Any]

RepositoryName = Annotated[str, Field(max_length=100, description="Its name, as list_repositories gives it.")]
TicketKey = Annotated[str, Field(max_length=40, description="Its key, such as SHOP-12.")]
WaitSeconds = Annotated[int | None, Field(ge=0, le=3600, description="The longest wait before the job_id is returned.")]


@dataclass(frozen=True)
class Wait:
    """Answer with the job as it stands once it has ended or paused, or once the time is up."""

    job: Job
    seconds: int | None = None  # None leaves it to the server.


Function = Callable[..., Result | Wait]


@dataclass(frozen=True)
class Tool:
    function: Function
    title: str
    need: Role
    is_destructive: bool

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def is_read_only(self) -> bool:
        return self.need == Role.VIEWER


def tool(title: str, need: Role = Role.VIEWER, *, is_destructive: bool = False) -> Callable[[Function], Tool]:
    """A destructive tool may replace or end something, so a client should ask its user first."""
    return lambda function: Tool(function, title, need, is_destructive)
