"""New revisions that a model writes: for a reviewer's comments, or on a base that has moved."""

from agents.gateway.activities import Activity
from agents.gateway.prompt import Part
from agents.pipelines.bases import current_base
from agents.pipelines.briefing import briefing, diff_parts, request_of, ticket_part
from agents.pipelines.fixing import prove_and_fix
from agents.pipelines.work import Draft, Work
from agents.pipelines.writing import coding_instructions, write_code
from agents.prompts import render_prompt
from agents.review.submitting import submit_work
from gitops.changes import Base
from gitops.diffs import FileDiff
from gitops.models import Change, LineComment
from quad.jobs.running import RunningJob
from quality.evidence.services import evidence_for


def _begin(job: RunningJob, change: Change, *, base: Base | None) -> Work:
    ticket = change.tickets.first()
    request = request_of(ticket) if ticket else change.title
    return Work.begin(job, change.repository, request, ticket=ticket, choose_base=lambda: base or current_base(change))


def _task(work: Work, change: Change, earlier: Draft, heading: str) -> list[Part]:
    goal = ticket_part(work.ticket) if work.ticket else Part(f"# The task\n{change.title}", "ticket")
    return [goal, Part(heading, "instructions"), *diff_parts(work, Base.of(change).tree(), earlier.tree)]


def _comment_parts(comment: LineComment) -> list[Part]:
    diff = FileDiff(comment.file)
    lines = diff.new_lines if comment.side == LineComment.Side.NEW else diff.old_lines
    quoted = "".join(lines[comment.line - 1 : comment.line]).strip()
    return [
        Part(render_prompt("line_comment", comment=comment), "review", comment.file.path),
        Part(f"That line reads: {quoted}", "thread", comment.file.path),
    ]


def revise(job: RunningJob, change: Change, message: str) -> Change:
    work, earlier = _begin(job, change, base=Base.of(change)), Draft.of(change)
    comments = list(LineComment.objects.filter(file__change=change).select_related("file"))
    task = [
        *_task(work, change, earlier, "# The change so far, which the code above already includes"),
        Part(render_prompt("revise", message=message), "review"),
        *(part for comment in comments for part in _comment_parts(comment)),
    ]
    named = [file.path for file in (*(comment.file for comment in comments), *change.files.only("path", "change"))]
    query = "\n".join([work.request, message, *(comment.body for comment in comments)])
    prompt = briefing(work, earlier.tree, coding_instructions(work), task, named=named, query=query)
    draft = earlier.then(write_code(work, "revise", Activity.FIX, prompt, earlier.tree), "After review:")
    note = f"Changes requested by {job.actor}. {message}".strip()
    draft = prove_and_fix(work, draft, renamed=evidence_for(change).renamed)
    return submit_work(work, draft, change.title, previous=change, note=note)


def regenerate(job: RunningJob, change: Change) -> Change:
    work = _begin(job, change, base=None)
    task = _task(work, change, Draft.of(change), render_prompt("regenerate"))
    tree, named = work.base.tree(), change.files.values_list("path", flat=True)
    prompt = briefing(work, tree, coding_instructions(work), task, named=named)
    draft = prove_and_fix(work, write_code(work, "implement", Activity.IMPLEMENT, prompt, tree))
    return submit_work(work, draft, change.title, previous=change, note=f"Written again on {work.base.commit[:10]}.")
