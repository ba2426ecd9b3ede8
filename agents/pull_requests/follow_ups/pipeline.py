"""From a pull request's feedback to a change on its branch that awaits review."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from agents.context.brief import brief
from agents.context.parts import code_part, diff_parts, lines_of, request_of, ticket_part
from agents.gateway.activities import Activity
from agents.gateway.prompt import Part
from agents.loop.conversation import Conversation, NothingChanged
from agents.loop.fixes.fix_loop import prove_and_fix
from agents.loop.journal import Result
from agents.prompts import render_prompt
from agents.pull_requests.follow_ups.merging import SIDES, manual_merge_error, merge_with_markers
from agents.pull_requests.follow_ups.prompts import feedback_parts, files_named_in, words_of
from agents.pull_requests.visible_text import without_invisibles
from agents.runs.context import RunContext
from agents.runs.submission import submit_run
from gitops.changes.services import OPEN, Base, rebased_tree
from gitops.git.merging import MergeConflict
from gitops.git.trees import Tree
from gitops.mirrors.mirror import Mirror
from gitops.models import Change, Feedback, PullRequest
from quad.core.errors import Conflict, UnusableReply
from quad.core.markdown import as_code
from quad.jobs.models import UNFINISHED, Job
from quad.jobs.running import Postponed, RunningJob
from quality.gates.trail import Trail
from quality.review.drafts import Draft
from quality.review.follow_ups import merged_head_of, require_resolution_current, waiting_change
from quality.review.models import FollowUp
from quality.review.pull_requests.jobs import ticket_of

MAX_FILES_SHOWN = 12
MAX_ROUNDS = 3
AROUND_A_CONFLICT = 12
PUSH_SECONDS = 10


def prepare(job: RunningJob, follow_up: FollowUp) -> Change:
    pull_request, feedback = follow_up.pull_request, list(follow_up.feedback.all())
    others = [one for one in feedback if one.kind != Feedback.Kind.CONFLICT]
    has_conflict = others != feedback
    ctx = _begin(job, pull_request, others, has_conflict=has_conflict)
    waiting = Change.objects.filter(pk=ctx.run.pins["waiting"]).first()
    _start_over_if_decided(ctx, waiting)
    draft = _starting_point(ctx, waiting)
    conversation = None
    if has_conflict:
        fork = Base.of(waiting).tree() if waiting and merged_head_of(waiting) else _fork(ctx, pull_request)
        draft, conversation = _resolve(ctx, pull_request, fork, draft)
    if others and (about_feedback := _about_feedback(ctx, pull_request, others, draft)):
        draft, conversation = draft.then(about_feedback.work()), about_feedback
    draft = prove_and_fix(ctx, draft, conversation)
    title = waiting.title if waiting else _title(pull_request, others, has_conflict=has_conflict)
    note = f"Follows up on pull request {pull_request.reference}."
    draft = replace(draft, trail=draft.trail.then(Trail(requesters=[job.actor.user_id])))
    try:
        change = submit_run(ctx, draft, title, previous=waiting, note=note)
    except Conflict:
        _start_over_if_decided(ctx, waiting)
        raise
    with job.writing():
        follow_up.change, follow_up.merged_head = change, ctx.run.pins["head"] if has_conflict else ""
        follow_up.save(update_fields=["change", "merged_head"])
    return change


def _start_over_if_decided(ctx: RunContext, waiting: Change | None) -> None:
    """The change that this one takes in may be approved, rejected or revised while the model writes."""
    if waiting is None:
        return
    waiting.refresh_from_db(fields=["state"])
    if waiting.is_open or waiting.revisions.filter(suggestion__job=ctx.job.row).exists():
        return
    ctx.start_over("base", "head", "waiting")
    jobs = Job.objects.filter(subject=waiting.job_subject, state__in=UNFINISHED)
    if waiting.state == Change.State.PUSHING and not jobs.exists():
        raise Conflict(f"The push of “{waiting.title}” was cut short. Approve it again, then try this again.")
    pause = PUSH_SECONDS if waiting.state == Change.State.PUSHING else 0
    raise Postponed(pause, f"“{waiting.title}” no longer awaits review, so this follow-up starts afresh")


def _title(pull_request: PullRequest, others: Sequence[Feedback], *, has_conflict: bool) -> str:
    if has_conflict:
        return f"Merge {pull_request.base_branch} into {pull_request.head_branch}"
    if all(one.kind == Feedback.Kind.FAILED_CHECK for one in others):
        return f"Fix the failing check{'s' * (len(others) > 1)} of {pull_request.reference}"
    return f"Address the review of {pull_request.reference}"


def _head_of(pull_request: PullRequest, branch: str) -> Base:
    head = Mirror(pull_request.repository).branch_head(branch)
    if head is None:
        raise Conflict(f"The branch {branch} is gone. Refresh the pull request.", code="branch_missing")
    return Base(pull_request.repository, branch, head)


def _begin(job: RunningJob, pull_request: PullRequest, others: Sequence[Feedback], *, has_conflict: bool) -> RunContext:
    """A change that already awaits review for this branch is taken in, or approving one would strand the other."""
    ticket = ticket_of(pull_request)
    waiting = waiting_change(pull_request) or (ticket.changes.filter(state__in=OPEN).first() if ticket else None)

    def choose_base() -> Base:
        if waiting and merged_head_of(waiting):
            require_resolution_current(waiting)
            if not has_conflict:
                return Base.of(waiting)
        return _head_of(pull_request, pull_request.base_branch if has_conflict else pull_request.head_branch)

    goal = request_of(ticket) if ticket else without_invisibles(pull_request.title)
    comments = [words_of(one) for one in others if one.kind in Feedback.WRITTEN]
    request = "\n\n".join([goal, *comments])
    ctx = RunContext.begin(job, pull_request.repository, request, ticket=ticket, choose_base=choose_base)
    if "waiting" not in ctx.run.pins:
        ctx.pin("head", _head_of(pull_request, pull_request.head_branch).commit)
        ctx.pin("waiting", waiting and str(waiting.pk))
    return ctx


def _starting_point(ctx: RunContext, waiting: Change | None) -> Draft:
    head = replace(ctx.base, commit=ctx.run.pins["head"])
    if waiting is None:
        return Draft(head.tree())
    if merged_head_of(waiting):
        return Draft.of(waiting)
    try:
        return replace(Draft.of(waiting), tree=rebased_tree(waiting, head))
    except MergeConflict as conflict:
        raise Conflict(
            f"“{waiting.title}” still awaits review, and no longer fits the branch: {conflict.summary}. Reject or "
            "regenerate it, then prepare the follow-up again.",
            code="base_conflict",
        ) from conflict


def _goal(ctx: RunContext, pull_request: PullRequest) -> Part:
    title = without_invisibles(pull_request.title)
    return ticket_part(ctx.ticket) if ctx.ticket else Part(f"# The pull request\n{title}", "ticket")


def _fork(ctx: RunContext, pull_request: PullRequest) -> Tree:
    mirror = Mirror(ctx.repository)
    is_merged = ctx.base.branch == pull_request.base_branch
    target = ctx.base if is_merged else _head_of(pull_request, pull_request.base_branch)
    return mirror.tree(mirror.merge_base(target.commit, ctx.run.pins["head"]))


def _marked_parts(tree: Tree, path: str) -> list[Part]:
    """Every conflict whole, which a choice of excerpts by relevance would not promise."""
    lines = (lines_of(tree, path) if path in tree else None) or []
    starts = [number for number, line in enumerate(lines, 1) if line.startswith(f"<<<<<<< {SIDES[0]}")]
    ends = [number for number, line in enumerate(lines, 1) if line.startswith(f">>>>>>> {SIDES[2]}")]
    spans = zip(starts, ends, strict=False)
    return [code_part(path, lines, max(start - AROUND_A_CONFLICT, 1), end + AROUND_A_CONFLICT) for start, end in spans]


def _resolve(ctx: RunContext, pull_request: PullRequest, fork: Tree, draft: Draft) -> tuple[Draft, Conversation | None]:
    merge = merge_with_markers(fork=fork, head=draft.tree, base=ctx.base.tree())
    for path in merge.unresolved:
        if not ctx.may_send(path):
            raise manual_merge_error(path, "models may not see it")
    conflicts = ", ".join(map(as_code, merge.unresolved))
    account = f"Merged {as_code(ctx.base.branch)} into the branch" + (f", resolving {conflicts}." if conflicts else ".")
    draft, left = draft.then(Draft(merge.tree, account)), merge.unresolved
    ctx.job.report(f"Merged {ctx.base.branch}; {len(left)} file{' conflicts' if len(left) == 1 else 's conflict'}")
    if not left or ctx.run.pins.get("needs no edit") == draft.tree.sha:
        return draft, None
    task = [
        _goal(ctx, pull_request),
        Part(render_prompt("follow_up_conflict", unresolved=left, sides=SIDES), "instructions"),
        *(part for path in left for part in _marked_parts(draft.tree, path)),
    ]
    opening = partial(brief, ctx, draft.tree, task, named=left)
    conversation = Conversation(ctx, "resolve", Activity.FIX, opening, draft.tree)
    for number in range(MAX_ROUNDS):
        try:
            draft = draft.then(replace(conversation.work(), commit_message=""))
        except NothingChanged:  # Right for a deleted file that should stay.
            if not (marked := merge.still_marked(draft.tree)):
                ctx.pin("needs no edit", draft.tree.sha)
                return draft, None
            break
        if not (marked := merge.still_marked(draft.tree)):
            return draft, conversation
        if conversation.was_stopped:
            break
        conversation.tell(
            f"marked-{number}", partial(Result.saying, f"Conflict markers are still in {', '.join(marked)}.")
        )
    ctx.start_afresh("resolve")
    raise UnusableReply(f"The model left conflict markers in {', '.join(marked)}. Try again, or merge by hand.")


def _about_feedback(
    ctx: RunContext, pull_request: PullRequest, feedback: Sequence[Feedback], draft: Draft
) -> Conversation | None:
    remarks = feedback_parts(ctx, feedback)
    if not remarks:
        if draft.tree == ctx.base.tree():
            raise Conflict("This feedback holds nothing that the model may read.", code="no_change")
        return None
    is_merged = ctx.base.branch == pull_request.base_branch
    before, named = ctx.base.tree() if is_merged else _fork(ctx, pull_request), files_named_in(remarks, draft.tree)
    changed = sorted((row.path for row in before.differences(draft.tree)), key=lambda path: path not in named)
    shown = before.with_entries({path: draft.tree.entries.get(path) for path in changed[:MAX_FILES_SHOWN]})
    task = [
        _goal(ctx, pull_request),
        Part("# The pull request so far", "instructions"),
        *(replace(part, is_optional=True) for part in diff_parts(ctx, before, shown)),
        Part(render_prompt("follow_up"), "instructions"),
        *remarks,
    ]
    named = ctx.sendable(dict.fromkeys([*named, *changed]))[:MAX_FILES_SHOWN]
    return Conversation(ctx, "follow-up", Activity.FIX, partial(brief, ctx, draft.tree, task, named=named), draft.tree)
