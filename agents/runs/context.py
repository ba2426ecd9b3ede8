"""What the steps of a pipeline share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from agents.gateway.activities import Activity
from agents.gateway.calls import Reply, ask, run_for
from agents.gateway.models import Run
from agents.gateway.privacy import known_secrets, may_send
from agents.gateway.prompt import Prompt
from gitops.changes.services import Base
from gitops.git.trees import Tree
from gitops.mirrors.mirror import Mirror
from gitops.models import Repository
from gitops.repositories.services import sync_repository
from indexing.store.services import ensure_indexed, is_searchable
from quad.core.errors import Conflict
from quad.jobs.models import Queue
from quad.jobs.running import RunningJob
from quad.security.detection.known import KnownSecrets
from tickets.models import Ticket


@dataclass(frozen=True)
class RunContext:
    job: RunningJob
    run: Run
    base: Base
    request: str  # In a person's words, title first. It chooses the code that is shown, and the model's tier.
    ticket: Ticket | None = None

    @classmethod
    def begin(
        cls,
        job: RunningJob,
        repository: Repository,
        request: str,
        *,
        ticket: Ticket | None = None,
        choose_base: Callable[[], Base] | None = None,
    ) -> "RunContext":
        """Fetch, wait for an index, and pin the base, so that a resumed job goes on from the same one."""
        run = run_for(job, repository=repository, ticket=ticket)
        if run.repository != repository:
            raise Conflict(
                f"{ticket} has moved to another repository since this began. Start it again from the ticket."
            )
        if "base" not in run.pins:
            job.report(f"Fetching {repository.name}")
            sync_repository(repository)
            base = choose_base() if choose_base else Base.head_of(repository)
            _pin(job, run, "base", [base.branch, base.commit, base.parent and str(base.parent.pk)])
        if not is_searchable(repository):
            job.move_to(Queue.BATCH)
            ensure_indexed(repository, job.report)
        branch, commit, parent_id = run.pins["base"]
        parent = repository.changes.get(pk=parent_id) if parent_id else None
        return cls(job, run, Base(repository, branch, commit, parent), request, ticket)

    @property
    def repository(self) -> Repository:
        return self.base.repository

    def branch_start(self) -> Tree:
        """The code as it was before any of the ticket's steps."""
        mirror = Mirror(self.repository)
        return mirror.tree(mirror.merge_base(self.repository.head_commit, self.base.commit))

    def pin(self, name: str, value: Any) -> None:
        _pin(self.job, self.run, name, value)

    def may_send(self, path: str) -> bool:
        return may_send(self.job.actor, self.repository, path)

    def sendable(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if self.may_send(path)]

    def known_secrets(self, tree: Tree) -> KnownSecrets:
        """What is masked in a prompt about this tree."""
        return known_secrets(self.repository, self.base.tree(), tree)

    def require_acceptable(self, before: Tree, after: Tree) -> None:
        """A run with limits of its own raises EditRefused here, and the model is told why."""

    def _conversation(self, name: str) -> str:
        return f"{self.ticket.key if self.ticket else ''}:{name}"

    def step_name(self, name: str, turn: int | str) -> str:
        conversation = self._conversation(name)
        return f"{conversation}:{self.run.pins.get(conversation, 0)}:{turn}"

    def ask(
        self, name: str, turn: int, activity: Activity, prompt: Prompt, *, tree: Tree | None = None, **options: Any
    ) -> Reply:
        """One turn of the conversation with this name. A turn that was paid for is never asked again.

        `tree` is the code that the prompt shows, where that is not the base.
        """
        trees = [self.base.tree(), *([] if tree is None else [tree])]
        step = self.step_name(name, turn)
        return ask(self.job, self.run, step, activity, prompt, request=self.request, trees=trees, **options)

    def start_afresh(self, name: str) -> None:
        """Call before failing, so that Try again asks anew instead of replaying this conversation's useless replies."""
        conversation = self._conversation(name)
        self.pin(conversation, self.run.pins.get(conversation, 0) + 1)

    def start_over(self, *pins: str) -> None:
        """Forget these pins, and begin every conversation anew: its replies were written for other code."""
        steps = [*self.run.replies.values_list("step", flat=True), *self.run.steps.values_list("name", flat=True)]
        conversations = {step.rsplit(":", 2)[0] for step in steps}
        with self.job.writing():
            self.run.refresh_from_db(fields=["pins"])
            kept = {name: value for name, value in self.run.pins.items() if name not in pins}
            self.run.pins = kept | {name: kept.get(name, 0) + 1 for name in conversations}
            self.run.save(update_fields=["pins"])


def _pin(job: RunningJob, run: Run, name: str, value: Any) -> None:
    with job.writing():
        run.refresh_from_db(fields=["pins"])
        run.pins[name] = value
        run.save(update_fields=["pins"])
