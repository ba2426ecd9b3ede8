"""What a person can ask for once a change has its verdict: another fix attempt, or a docs update."""

from dataclasses import replace

from agents.context.brief import agent_instructions, system_parts
from agents.context.parts import code_part, diff_parts, lines_of, request_of
from agents.gateway.activities import Activity
from agents.gateway.prompt import Part, Prompt
from agents.loop.conversation import Conversation, NothingChanged
from agents.loop.fixes.fix_loop import prove_and_fix
from agents.pipelines.next_steps.outdated_docs import OutdatedDoc, is_doc, outdated_docs
from agents.prompts import render_prompt
from agents.runs.context import RunContext
from agents.runs.submission import submit_run
from gitops.changes.services import Base
from gitops.git.trees import Tree
from gitops.models import Change
from quad.jobs.running import RunningJob
from quality.evidence.services import evidence_for
from quality.review.drafts import Draft

LINES_AROUND_A_MENTION = 15


def _begin(job: RunningJob, change: Change) -> RunContext:
    ticket = change.tickets.first()
    request = request_of(ticket) if ticket else change.title
    return RunContext.begin(job, change.repository, request, ticket=ticket, choose_base=lambda: Base.of(change))


def fix_change(job: RunningJob, change: Change, hint: str) -> Change:
    """The change itself, if no attempt does better."""
    ctx = _begin(job, change)
    draft = prove_and_fix(ctx, Draft.of(change), renamed=evidence_for(change).renamed, hint=hint)
    if draft.tree.sha == change.tree:
        return change
    return submit_run(ctx, draft, change.title, previous=change, note=f"{job.actor} asked for a fix. {hint}".strip())


def _passages(tree: Tree, doc: OutdatedDoc) -> list[Part]:
    spans: list[list[int]] = []
    for line in doc.lines:
        first, last = max(line - LINES_AROUND_A_MENTION, 1), line + LINES_AROUND_A_MENTION
        if spans and first <= spans[-1][1]:
            spans[-1][1] = last
        else:
            spans.append([first, last])
    return [code_part(doc.path, lines_of(tree, doc.path) or [], first, last) for first, last in spans]


def _write_docs(ctx: RunContext, tree: Tree) -> Draft:
    """Edits to anything but documents are dropped, so that this offer cannot alter code that has been read."""
    docs = [doc for doc in outdated_docs(ctx.base.tree(), tree) if ctx.may_send(doc.path)]
    if not docs:
        return Draft(tree)
    task = [
        Part(f"# A change: {ctx.request.partition(chr(10))[0]}", "ticket"),
        *diff_parts(ctx, ctx.base.tree(), tree),
        *(passage for doc in docs for passage in _passages(tree, doc)),
        Part(render_prompt("docs", docs=docs), "instructions", derived_from=tuple(doc.path for doc in docs)),
    ]
    prompt = Prompt.of(system_parts(ctx, agent_instructions(ctx)), task)
    try:
        written = Conversation(ctx, "docs", Activity.DOCS, lambda: prompt, tree).work()
    except NothingChanged:
        return Draft(tree)
    edits = {difference.path: difference.new for difference in tree.differences(written.tree)}
    if strays := [path for path in edits if not is_doc(path)]:
        ctx.job.report(f"Dropped the edits to files that are not documents: {', '.join(strays[:10])}")
    kept = tree.with_entries({path: entry for path, entry in edits.items() if is_doc(path)})
    return replace(written, tree=kept, validation_steps=(), claims={})


def update_docs(job: RunningJob, change: Change) -> Change:
    """The change itself, if its docs are still right."""
    ctx, earlier = _begin(job, change), Draft.of(change)
    docs = _write_docs(ctx, earlier.tree)
    if docs.tree == earlier.tree:
        job.report("Found nothing to change in the docs")
        return change
    draft = prove_and_fix(ctx, earlier.then(docs, "Docs:"), renamed=evidence_for(change).renamed)
    return submit_run(ctx, draft, change.title, previous=change, note=f"{job.actor} had the docs updated.")
