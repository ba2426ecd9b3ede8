"""One trial: the ordinary loop from the parent commit, with nobody to ask, and then the real commit's tests."""

import time
from dataclasses import dataclass

from django.db.models import F

from agents.context.brief import brief
from agents.gateway.activities import Activity
from agents.gateway.models import Run
from agents.gateway.prompt import Part
from agents.gateway.tool_calls import ToolCall
from agents.loop.conversation import Conversation
from agents.loop.fixes.fix_loop import prove_and_fix
from agents.loop.journal import Result
from agents.loop.replies import Turn
from agents.replay.commits import diff_between, past_base
from agents.replay.judging import Judge, Unusable
from agents.replay.models import Task, Trial
from agents.runs.context import RunContext
from gitops.git.trees import Tree
from gitops.mirrors.mirror import Mirror
from quad.core.errors import Conflict, TooLarge, UnusableReply
from quad.core.text import storable
from quad.jobs.running import Paused, RunningJob
from quad.security.masking import mask
from quality.evidence.services import evidence_for_trees, prove
from quality.evidence.verdicts import Verdict
from quality.lessons.metrics.models import Attempt
from quality.review.drafts import Draft

_UNATTENDED = {
    "ask": "Nobody can be asked. Use your judgement, and list what you assume.",
    "add_dependency": "Nobody can agree to that. Manage with what is installed.",
}


@dataclass
class UnattendedConversation(Conversation):
    def call(self, call: ToolCall, turn: Turn) -> Result:
        return Result.saying(_UNATTENDED[call.name]) if call.name in _UNATTENDED else super().call(call, turn)


def solve(ctx: RunContext, task: Task) -> Draft:
    tree, part = ctx.base.tree(), Part(f"# The task\n{task.text}", "ticket", derived_from=tuple(task.derived_from))
    conversation = UnattendedConversation(ctx, "implement", Activity.IMPLEMENT, lambda: brief(ctx, tree, [part]), tree)
    try:
        return prove_and_fix(ctx, conversation.work(), conversation)
    except (UnusableReply, TooLarge) as error:
        return Draft(tree, error.message)
    except Paused as pause:  # At the limit of turns or of cost for one job.
        if (so_far := conversation.workspace.tree) != tree:
            prove(ctx.job, ctx.base, so_far, attempts=conversation.red_attempts)
        return Draft(so_far, f"Unfinished. {pause.question['text'].removesuffix(' Continue?')}")


def failing_tests(job: RunningJob, task: Task, tree: Tree) -> list[str]:
    repository = task.replay.repository
    base, real = past_base(repository, task.parent), Mirror(repository).tree(task.commit)
    try:
        return task.new_tests if tree == base.tree() else Judge(job, base, real).failing(tree, task.tests)
    except Unusable as reason:
        raise Conflict(
            f"Commit {task.commit[:10]} {reason}. Fix that and press Continue, or start a new replay."
        ) from None


def run_trial(job: RunningJob, run: Run, trial: Trial) -> None:
    task, repository = trial.task, trial.task.replay.repository
    base, started = past_base(repository, task.parent), time.monotonic()
    try:
        draft = solve(RunContext(job, run, base, task.text), task)
    finally:
        Trial.objects.filter(pk=trial.pk).update(seconds=F("seconds") + time.monotonic() - started)
    failing, has_changed = failing_tests(job, task, draft.tree), draft.tree != base.tree()
    attempts = Attempt.objects.filter(loop__job=job.row)
    with job.writing():
        Trial.objects.filter(pk=trial.pk).update(
            is_solved=not failing,
            verdict=evidence_for_trees(repository, base.tree().sha, draft.tree.sha).verdict if has_changed else "",
            was_red=attempts.filter(number=0, verdict=Verdict.FAILED).exists(),
            failing=failing,
            explanation=storable(mask(draft.explanation)),
            diff=diff_between(base.tree(), draft.tree, repository),
        )
        repository.fix_loops.filter(job=job.row).delete()
        job.report("Not solved, by the real commit's tests" if failing else "Solved: the real commit's tests pass")
