"""From a pull request's feedback to a change on its branch that awaits review."""

from collections.abc import Sequence
from dataclasses import replace

from agents.following.follow_ups.briefing import feedback_parts, files_named_in, words_of
from agents.following.follow_ups.lineage import merged_head_of, require_resolution_current, waiting_change
from agents.following.follow_ups.merging import SIDES, merge_with_markers, needs_a_person
from agents.following.hidden import without_invisibles
from agents.following.models import FollowUp
from agents.following.subjects import ticket_of
from agents.gateway.activities import Activity
from agents.gateway.prompt import Part
from agents.pipelines.briefing import briefing, code_part, diff_parts, lines_of, request_of, ticket_part
from agents.pipelines.fixing import prove_and_fix
from agents.pipelines.work import Draft, Work
from agents.pipelines.writing import NothingChanged, coding_instructions, write_code
from agents.prompts import render_prompt
from agents.review.submitting import submit_work
from gitops.changes import OPEN, Base, rebased_tree
from gitops.merging import MergeConflict
from gitops.mirror import Mirror
from gitops.models import Change, Feedback, PullRequest
from gitops.trees import Tree
from quad.errors import Conflict, UnusableReply
from quad.jobs.models import UNFINISHED, Job
from quad.jobs.running import Postponed, RunningJob
from quad.markdown import as_code
from quality.gates.trail import Trail

MOST_FILES_SHOWN = 12
MOST_ROUNDS = 3
AROUND_A_CONFLICT = 12
PUSH_SECONDS = 10


def prepare(job: RunningJob, follow_up: FollowUp) -> Change:
    pull_request, feedback = follow_up.pull_request, list(follow_up.feedback.all())
    others = [one for one in feedback if one.kind != Feedback.Kind.CONFLICT]
    has_conflict = others != feedback
    work = _begin(job, pull_request, others, has_conflict=has_conflict)
    waiting = Change.objects.filter(pk=work.run.pins["waiting"]).first()
    _start_over_if_decided(work, waiting)
    draft = _starting_point(work, waiting)
    if has_conflict:
        fork = Base.of(waiting).tree() if waiting and merged_head_of(waiting) else _fork(work, pull_request)
        draft = _resolve(work, pull_request, fork, draft)
    if others:
        draft = _address(work, pull_request, others, draft)
    draft = prove_and_fix(work, draft)
    title = waiting.title if waiting else _title(pull_request, others, has_conflict=has_conflict)
    note = f"Follows up on pull request #{pull_request.number}."
    draft = replace(draft, trail=draft.trail.then(Trail(requesters=[job.actor.user_id])))
    # The comments are on the trail already, and the title of QUAD's own pull request may be a model's words.
    asked = work if pull_request.is_external else replace(work, request="")
    try:
        change = submit_work(asked, draft, title, previous=waiting, note=note)
    except Conflict:
        _start_over_if_decided(work, waiting)
        raise
    with job.writing():
        follow_up.change, follow_up.merged_head = change, work.run.pins["head"] if has_conflict else ""
        follow_up.save(update_fields=["change", "merged_head"])
    return change


def _start_over_if_decided(work: Work, waiting: Change | None) -> None:
    """The change that this one takes in may be approved, rejected or revised while the model writes."""
    if waiting is None:
        return
    waiting.refresh_from_db(fields=["state"])
    if waiting.is_open or waiting.revisions.filter(suggestion__run=work.run).exists():
        return
    work.start_over("base", "head", "waiting")
    jobs = Job.objects.filter(subject=waiting.job_subject, state__in=UNFINISHED)
    if waiting.state == Change.State.PUSHING and not jobs.exists():
        raise Conflict(f"The push of “{waiting.title}” was cut short. Approve it again, then try this again.")
    pause = PUSH_SECONDS if waiting.state == Change.State.PUSHING else 0
    raise Postponed(pause, f"“{waiting.title}” no longer awaits review, so this follow-up starts afresh")


def _title(pull_request: PullRequest, others: Sequence[Feedback], *, has_conflict: bool) -> str:
    if has_conflict:
        return f"Merge {pull_request.base_branch} into {pull_request.head_branch}"
    if all(one.kind == Feedback.Kind.FAILED_CHECK for one in others):
        return f"Fix the failing check{'s' * (len(others) > 1)} of #{pull_request.number}"
    return f"Address the review of #{pull_request.number}"


def _head_of(pull_request: PullRequest, branch: str) -> Base:
    head = Mirror(pull_request.repository).branch_head(branch)
    if head is None:
        raise Conflict(f"The branch {branch} is gone. Refresh the pull request.", code="branch_missing")
    return Base(pull_request.repository, branch, head)


def _begin(job: RunningJob, pull_request: PullRequest, others: Sequence[Feedback], *, has_conflict: bool) -> Work:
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
    work = Work.begin(job, pull_request.repository, request, ticket=ticket, choose_base=choose_base)
    if "waiting" not in work.run.pins:
        work.pin("head", _head_of(pull_request, pull_request.head_branch).commit)
        work.pin("waiting", waiting and str(waiting.pk))
    return work


def _starting_point(work: Work, waiting: Change | None) -> Draft:
    head = replace(work.base, commit=work.run.pins["head"])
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


def _goal(work: Work, pull_request: PullRequest) -> Part:
    title = without_invisibles(pull_request.title)
    return ticket_part(work.ticket) if work.ticket else Part(f"# The pull request\n{title}", "ticket")


def _fork(work: Work, pull_request: PullRequest) -> Tree:
    mirror = Mirror(work.repository)
    is_merged = work.base.branch == pull_request.base_branch
    target = work.base if is_merged else _head_of(pull_request, pull_request.base_branch)
    return mirror.tree(mirror.merge_base(target.commit, work.run.pins["head"]))


def _marked_parts(tree: Tree, path: str) -> list[Part]:
    """Every conflict whole, which a choice of excerpts by relevance would not promise."""
    lines = (lines_of(tree, path) if path in tree else None) or []
    starts = [number for number, line in enumerate(lines, 1) if line.startswith(f"<<<<<<< {SIDES[0]}")]
    ends = [number for number, line in enumerate(lines, 1) if line.startswith(f">>>>>>> {SIDES[2]}")]
    spans = zip(starts, ends, strict=False)
    return [code_part(path, lines, max(start - AROUND_A_CONFLICT, 1), end + AROUND_A_CONFLICT) for start, end in spans]


def _resolve(work: Work, pull_request: PullRequest, fork: Tree, draft: Draft) -> Draft:
    merge = merge_with_markers(fork=fork, head=draft.tree, base=work.base.tree())
    for path in merge.unresolved:
        if not work.may_send(path):
            raise needs_a_person(path, "models may not see it")
    conflicts = ", ".join(map(as_code, merge.unresolved))
    account = f"Merged {as_code(work.base.branch)} into the branch" + (
        f", resolving {conflicts}." if conflicts else "."
    )
    draft, left = draft.then(Draft(merge.tree, account)), merge.unresolved
    work.job.report(f"Merged {work.base.branch}; {len(left)} file{' conflicts' if len(left) == 1 else 's conflict'}")
    for number in range(MOST_ROUNDS):
        if not left:
            break
        task = [
            _goal(work, pull_request),
            Part(render_prompt("follow_up_conflict", unresolved=left, sides=SIDES), "instructions"),
            *(part for path in left for part in _marked_parts(draft.tree, path)),
        ]
        prompt = briefing(work, draft.tree, coding_instructions(work), task, named=left)
        try:
            resolved = write_code(work, f"resolve-{number}", Activity.FIX, prompt, draft.tree)
            draft = draft.then(replace(resolved, commit_message=""))
        except NothingChanged:  # Right for a deleted file that should stay.
            if merge.still_marked(draft.tree):
                raise
        left = dict.fromkeys(merge.still_marked(draft.tree), "conflict markers are still in it")
    if left:
        work.start_afresh(f"resolve-{MOST_ROUNDS - 1}")
        raise UnusableReply(f"The model left conflict markers in {', '.join(left)}. Try again, or merge by hand.")
    return draft


def _address(work: Work, pull_request: PullRequest, feedback: Sequence[Feedback], draft: Draft) -> Draft:
    remarks = feedback_parts(work, feedback)
    if not remarks:
        if draft.tree == work.base.tree():
            raise Conflict("This feedback holds nothing that the model may read.", code="no_change")
        return draft
    is_merged = work.base.branch == pull_request.base_branch
    before, named = work.base.tree() if is_merged else _fork(work, pull_request), files_named_in(remarks, draft.tree)
    changed = sorted((row.path for row in before.differences(draft.tree)), key=lambda path: path not in named)
    shown = before.with_entries({path: draft.tree.entries.get(path) for path in changed[:MOST_FILES_SHOWN]})
    task = [
        _goal(work, pull_request),
        Part("# The pull request so far, which the code above already includes", "instructions"),
        *(replace(part, is_optional=True) for part in diff_parts(work, before, shown)),
        Part(render_prompt("follow_up"), "instructions"),
        *remarks,
    ]
    named = work.sendable(dict.fromkeys([*named, *changed]))[:MOST_FILES_SHOWN]
    prompt = briefing(work, draft.tree, coding_instructions(work), task, named=named)
    return draft.then(write_code(work, "follow-up", Activity.FIX, prompt, draft.tree))
