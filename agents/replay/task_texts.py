"""What was asked for, before a commit did it."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from django.db.models import Q

from agents.context.parts import diff_parts, request_of
from agents.gateway.activities import Activity
from agents.gateway.prompt import Part, Prompt
from agents.prompts import render_prompt
from agents.replay.models import Task
from agents.runs.context import RunContext
from agents.runs.retries import converse
from gitops.edits import EditRefused
from gitops.forges import Denied, Forge, ForgeIssue, ForgePullRequest, forge_for
from gitops.git.trees import Tree
from gitops.mirrors.mirror import Mirror
from gitops.models import PullRequest, Repository
from gitops.repositories.jobs import postpone_on_rate_limit
from tickets.models import Ticket

Written = ForgeIssue | ForgePullRequest

MAX_MERGED_MESSAGES = 20
CLOCK_SLACK_SECONDS = 600

_CLOSES = re.compile(r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d{1,9})\b")
_TICKET_KEY = re.compile(r"\b[A-Z][A-Z0-9]*-\d+\b")
_TRAILER = re.compile(r"(?im)^[a-z-]+-by: .*\n?")


class TaskText(NamedTuple):
    text: str
    source: str
    derived_from: tuple[str, ...] = ()


def _message(repository: Repository, commit: str, parent: str) -> str:
    """A merge says little, so the messages of what it brings follow."""
    mirror = Mirror(repository)
    own = mirror.git("log", "-1", "--format=%B", commit, "--").stdout.decode(errors="replace").strip()
    brought = (one.message for one in reversed(mirror.log(commit, MAX_MERGED_MESSAGES, since=parent)))
    return _TRAILER.sub("", "\n\n".join(dict.fromkeys([own, *brought]))).strip()


def _on_the_forge(repository: Repository, commit: str, read: Callable[[Forge], Written]) -> Written | None:
    """In a fork, a number may be upstream's, and then it names something younger here."""
    if not repository.is_hosted:
        return None
    committed = int(Mirror(repository).git("log", "-1", "--format=%ct", commit, "--").stdout)
    with postpone_on_rate_limit(), suppress(Denied):
        found = read(forge_for(repository))
        if found.created_at and found.created_at.timestamp() <= committed + CLOCK_SLACK_SECONDS:
            return found
    return None


def _ticket(repository: Repository, links: Q) -> Ticket | None:
    return repository.tickets.filter(links).order_by("pk").first()


def text_of(repository: Repository, commit: str, parent: str) -> TaskText:
    """The earlier it was written, the less it can say of the solution."""
    message = _message(repository, commit, parent)
    pull: PullRequest | Written | None = repository.pull_requests.filter(merge_commit=commit).first()
    if pull is None and (named := repository.forge_class.merge_message.search(message)):
        pull = _on_the_forge(repository, commit, lambda forge: forge.get_pull_request(int(named[1])))
    described = f"{pull.title}\n\n{pull.body}".strip() if pull else ""
    issues = [int(found) for found in _CLOSES.findall(f"{described}\n{message}")]
    titles = "\n".join(text.partition("\n")[0] for text in (described, message))
    ticket = (
        _ticket(repository, Q(pull_requests__merge_commit=commit))
        or _ticket(repository, Q(origin__repository=repository, origin__issue_number__in=issues))
        or _ticket(repository, Q(key__in=_TICKET_KEY.findall(titles)))
    )
    if ticket:
        return TaskText(request_of(ticket), Task.Source.TICKET, tuple(ticket.derived_from))
    if issues and (issue := _on_the_forge(repository, commit, lambda forge: forge.get_issue(issues[0]))):
        return TaskText(f"{issue.title}\n\n{issue.body}".strip(), Task.Source.ISSUE)
    return TaskText(described, Task.Source.PULL_REQUEST) if described else TaskText(message, Task.Source.MESSAGE)


def reworded(ctx: RunContext, commit: str, real: Tree, task: TaskText) -> str:
    """The model sees the real change, so that it can tell the problem from the solution."""

    def read(text: str) -> str:
        if not text.strip():
            raise EditRefused("The reply is empty.")
        return text.strip()

    given = Part(f"# The text\n{task.text}\n\n# The change", "ticket", derived_from=task.derived_from)
    instructions = Part(render_prompt("reword"), "instructions", is_stable=True)
    prompt = Prompt.of([instructions], [given, *diff_parts(ctx, ctx.base.tree(), real)])
    name = f"reword-{commit}"
    return converse(ctx, name, Activity.REWORD, prompt, lambda reply: read(reply.text), wanted="ticket", tree=real)
