"""Tools that send a change to review, and read how it stands."""

from typing import Annotated
from uuid import UUID

from pydantic import Field

from agents.mcp.calls import Caller
from agents.mcp.patches import MAX_TITLE_LENGTH
from agents.mcp.privacy import access_visible_ticket
from agents.mcp.results import describe_change
from agents.mcp.tasks import start_verification
from agents.mcp.tools.base import RepositoryName, Result, TicketKey, Wait, WaitSeconds, tool
from gitops.repositories.access import access_change, access_repository
from quad.models import Role

_PATCH = "The output of `git diff --binary` or `git format-patch --stdout`, unedited. Run `git add -N` on new files."
_BASE = "The pushed commit or branch that the patch was made from. By default, the head of the main branch."
_REPLACES = "The change_id of an earlier try. The patch becomes its next revision, so send the whole diff again."


@tool("Verify a patch", Role.DEVELOPER)
def verify_patch(
    caller: Caller,
    repository: RepositoryName,
    patch: Annotated[str, Field(description=_PATCH)],
    base: Annotated[str | None, Field(max_length=250, description=_BASE)] = None,
    ticket: TicketKey | None = None,
    title: Annotated[str | None, Field(max_length=MAX_TITLE_LENGTH, description="As for a commit.")] = None,
    explanation: Annotated[str | None, Field(description="For the reviewer: what changed and why.")] = None,
    replaces: Annotated[UUID | None, Field(description=_REPLACES)] = None,
    wait_seconds: WaitSeconds = None,
) -> Wait:
    """Applies your patch exactly, runs the repository's tests and checks with and without it, and returns the verdict,
    the evidence and a review_url where a person can approve it. It calls no model and pushes nothing.
    The verdict is `verified` if nothing broke and some test passes only with the patch, `unproven` if no test shows
    that it does anything, `tests_altered` if it changes existing tests, `failed` or `not_run`."""
    member = caller.member
    previous = access_change(member, replaces) if replaces else None
    key = ticket or (previous.tickets.values_list("key", flat=True).first() if previous else None)
    job = start_verification(
        repository=access_repository(member, repository),
        actor=member,
        patch=patch,
        base=base or "",
        title=title or "",
        explanation=explanation or "",
        ticket=access_visible_ticket(member, key) if key else None,
        replaces=previous,
    )
    return Wait(job, wait_seconds)


@tool("Read a change")
def get_change(caller: Caller, change_id: UUID) -> Result:
    """A change as it now stands: its verdict, evidence and diff, the reviewers' comments and its pull request."""
    return describe_change(caller, access_change(caller.member, change_id), with_diff=True)
