"""The jobs of the actions. One with a `draft` works for the editor; one without, for the API."""

from dataclasses import replace
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from agents.editor.actions.base import ActionContext, Outcome
from agents.editor.actions.catalog import ACTIONS
from agents.editor.actions.code.sources import Source
from agents.editor.actions.commits import write_commit_message
from agents.editor.actions.completion import complete
from agents.editor.actions.outcomes import pending_action
from agents.editor.actions.targets import Pointer, Target, read_source
from agents.gateway.billing.spending import spent_on_run
from agents.gateway.calls import run_for
from agents.runs.context import RunContext
from agents.runs.submission import submit_run
from gitops.changes.services import Base, tree_of
from gitops.drafts.proposals import propose
from gitops.drafts.services import access_draft, base_of, tree_of_draft
from gitops.drafts.staging import staged_paths, staged_tree
from gitops.drafts.text import encode_like
from gitops.mirrors.mirror import Mirror
from gitops.models import Repository
from gitops.repositories.access import access_change, access_repository
from quad.core.errors import Conflict, NotFound
from quad.core.text import storable_json
from quad.jobs.models import Job, JobEvent, Queue
from quad.jobs.registry import every, job_kind
from quad.jobs.running import RunningJob
from quality.evidence.services import prove
from quality.review.results import describe_change

KEEP_COMPLETIONS_CODE = timedelta(days=1)


def branch_base(repository: Repository, branch: str) -> Base:
    """As last fetched."""
    branch = branch or repository.branch
    head = Mirror(repository).branch_head(branch)
    if head is None:
        raise NotFound(f"{repository} has no branch {branch}.")
    return Base(repository, branch, head)


def _work_on(job: RunningJob, base: Base) -> RunContext:
    """With no fetch and no wait for the index, since someone is waiting at a keyboard."""
    return RunContext(job, run_for(job, repository=base.repository), base, job.row.title)


def _work_on_a_branch(job: RunningJob) -> RunContext:
    repository = access_repository(job.actor, job.arguments["repository"])
    return RunContext.begin(
        job, repository, job.row.title, choose_base=lambda: branch_base(repository, job.arguments["branch"])
    )


def _with_cost(ctx: RunContext, data: dict[str, Any]) -> dict[str, Any]:
    return {**storable_json(data), **spent_on_run(ctx.run).as_data()}


def _described(outcome: Outcome) -> dict[str, Any]:
    return {"summary": outcome.summary, "changed": outcome.draft is not None, **outcome.data}


@job_kind("agents.action", Queue.INTERACTIVE)
def action_job(job: RunningJob) -> dict[str, Any]:
    """What it writes becomes a change."""
    ctx, pointer = _work_on_a_branch(job), Pointer(**job.arguments["pointer"])
    tree = ctx.base.tree()
    act = ActionContext(ctx, tree, Target(read_source(tree, pointer.path), pointer), job.arguments["name"])
    outcome = ACTIONS[job.arguments["action"]].perform(act)
    if outcome.draft is None:
        return _with_cost(ctx, _described(outcome))
    prove(job, ctx.base, outcome.draft.tree)
    draft = replace(outcome.draft, commit_message=outcome.title)
    return describe_change(submit_run(ctx, draft, outcome.title)) | storable_json(_described(outcome))


@job_kind("agents.editor_action", Queue.INTERACTIVE, is_private=True)
def editor_action_job(job: RunningJob) -> dict[str, Any]:
    """What it writes becomes a proposal, which the person accepts or rejects."""
    pending, pointer = pending_action(job), Pointer(**job.arguments["pointer"])
    ctx, source = _work_on(job, base_of(pending.draft)), Source(pointer.path, pending.text)
    tree = Mirror(ctx.repository).find_tree(ctx.run.pins["tree"]) if "tree" in ctx.run.pins else None
    if tree is None:
        tree = tree_of_draft(pending.draft)
        tree = tree.with_files({source.path: encode_like(tree.get(source.path, b""), source.text)})
        ctx.pin("tree", tree.sha)
    act = ActionContext(ctx, tree, Target(source, pointer), job.arguments["name"], is_in_editor=True)
    outcome = ACTIONS[job.arguments["action"]].perform(act)
    if outcome.draft:
        propose(
            job,
            pending.draft,
            tree,
            outcome.draft.tree,
            title=outcome.title,
            summary=f"{outcome.summary}\n{outcome.note}".strip(),
            tone=outcome.tone,
            moves=outcome.moves,
        )
    return _with_cost(ctx, _described(outcome) | {"tone": outcome.tone})


@job_kind("agents.complete", Queue.INTERACTIVE, is_private=True)
def completion_job(job: RunningJob) -> dict[str, Any]:
    if not (asked := job.arguments):
        raise Conflict("The code around this completion is no longer kept. Ask for it again.")
    ctx = _work_on(job, Base.head_of(access_repository(job.actor, asked["repository"])))
    return _with_cost(ctx, {"completion": complete(ctx, asked["path"], asked["before"], asked["after"])})


@every(timedelta(hours=6))
@transaction.atomic
def remove_old_completions_code() -> None:
    """The jobs stay, with their operations and cost."""
    old = Job.objects.filter(kind=completion_job.name, finished_at__lt=timezone.now() - KEEP_COMPLETIONS_CODE)
    JobEvent.objects.filter(job__in=old.exclude(arguments={})).delete()
    old.exclude(arguments={}).update(arguments={}, result=None)


@job_kind("agents.commit_message", Queue.INTERACTIVE, is_private=True)
def commit_message_job(job: RunningJob) -> dict[str, Any]:
    """For a draft, a change, or what a branch has that the repository's own lacks."""
    if draft_id := job.arguments.get("draft_id"):
        draft = access_draft(job.actor, draft_id)
        staged = staged_paths(draft, **job.arguments.get("ticks", {}))
        ctx, after = _work_on(job, base_of(draft)), staged_tree(draft, staged)
        before = ctx.base.tree()
    elif change_id := job.arguments.get("change_id"):
        change = access_change(job.actor, change_id)
        ctx, after = _work_on(job, Base.of(change)), tree_of(change)
        before = ctx.base.tree()
    else:
        ctx = _work_on_a_branch(job)
        mirror, after = Mirror(ctx.repository), ctx.base.tree()
        before = mirror.tree(mirror.merge_base(ctx.repository.head_commit, ctx.base.commit))
    return _with_cost(ctx, write_commit_message(ctx, before, after))
