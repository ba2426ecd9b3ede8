"""Feedback, as the model reads it."""

import re
from collections.abc import Sequence

from django.db.models import Q

from agents.gateway.prompt import Part
from agents.prompts import render_prompt
from agents.pull_requests.follow_ups.logs import relevant_part
from agents.pull_requests.visible_text import visible_text, with_invisibles_named, without_invisibles
from agents.runs.context import RunContext
from gitops.forges import Denied, forge_for
from gitops.git.trees import Tree
from gitops.mirrors.mirror import Mirror
from gitops.models import Feedback, LineComment
from quad.core.markdown import fenced
from quad.core.text import one_line, storable
from quad.security.masking import mask

MAX_COMMENT_LENGTH = 8000
QUOTED_LINES = 6
EARLIER_ON_A_THREAD = 6


def words_of(feedback: Feedback) -> str:
    return mask(visible_text(feedback.body))[:MAX_COMMENT_LENGTH]


def _earlier_on_the_thread(feedback: Feedback) -> list[Feedback]:
    """A reply such as "please fix this" means nothing without them. What outsiders wrote there is left out."""
    if not feedback.thread:
        return []
    thread = feedback.pull_request.feedback.filter(thread=feedback.thread, created_at__lte=feedback.created_at)
    trusted = thread.filter(Q(author_can_write=True) | Q(is_own=True), is_current=True).exclude(pk=feedback.pk)
    return list(trusted)[-EARLIER_ON_A_THREAD:]


def _lines_above(feedback: Feedback) -> str:
    """What a line comment is about, down to its line. Not every forge quotes that."""
    if feedback.diff_hunk or not (feedback.line and feedback.commit) or feedback.side == LineComment.Side.OLD:
        return feedback.diff_hunk
    tree = Mirror(feedback.pull_request.repository).find_tree(feedback.commit)
    if tree is None or feedback.path not in tree:
        return ""
    return "\n".join(storable(tree[feedback.path].decode(errors="replace")).split("\n")[: feedback.line])


def _comment_parts(feedback: Feedback) -> list[Part]:
    """Only what people wrote is "review", since the gates take that as their permission."""
    quoted = "\n".join(with_invisibles_named(mask(_lines_above(feedback))).splitlines()[-QUOTED_LINES:])
    heading = f"## A comment on {feedback.path or 'the pull request'}"
    parts = [Part(f"{heading}\n{fenced(quoted)}" if quoted else heading, "thread", feedback.path)]
    for one in _earlier_on_the_thread(feedback):
        author, source = ("QUAD", "thread") if one.is_own else (one.author, "review")
        parts.append(Part(f"Earlier on this thread, {author} wrote:\n{words_of(one)}", source, feedback.path))
    text = render_prompt("follow_up_comment", feedback=feedback, words=words_of(feedback))
    return [*parts, Part(text, "review", feedback.path)]


def _restricted_files_in(ctx: RunContext, output: str) -> list[str]:
    """Unlike QUAD's own runs, the forge's see every file. Names count without their folders, as traces print them."""
    rules, words = ctx.repository.path_rules, {word.rstrip(".") for word in re.findall(r"[\w.@+-]+", output)}
    named = (path for path in ctx.base.tree() if path.rpartition("/")[2] in words)
    return [path for path in named if rules.never_send(path) or rules.local_only(path)]


def _log_of(ctx: RunContext, feedback: Feedback) -> tuple[str, list[str]]:
    """With the restricted files that it names. Pinned, because a forge drops its logs, and a job may resume."""
    pin = f"log {feedback.pk}"
    if pin not in ctx.run.pins:
        try:
            log = forge_for(ctx.repository).check_log(feedback.forge_id, feedback.url)
            if not log:
                ctx.job.report(f"{one_line(feedback.author)} has no log, so the model gets only its summary")
        except Denied as denial:
            ctx.job.report(f"The model gets only the summary of {one_line(feedback.author)}. {denial.message}")
            log = ""
        # The whole log is searched, because shortening may drop a file's name and keep its lines.
        ctx.pin(pin, [relevant_part(log), _restricted_files_in(ctx, f"{feedback.body}\n{log}")])
    excerpt, restricted = ctx.run.pins[pin]
    return excerpt, restricted


def _check_parts(ctx: RunContext, feedback: Feedback) -> list[Part]:
    name, (log, restricted) = without_invisibles(one_line(feedback.author)), _log_of(ctx, feedback)
    heading = Part(f"## The check “{name}” fails", "tests")
    if withheld := [path for path in restricted if not ctx.may_send(path)]:
        ctx.job.report(f"Left out the log of {name}, because it names {withheld[0]}, which models may not see")
        return [heading]
    report = "\n\n".join(filter(None, [words_of(feedback), log and f"From its log:\n{fenced(log)}"]))
    return [heading, Part(report, "tests", derived_from=tuple(restricted))]


def feedback_parts(ctx: RunContext, feedback: Sequence[Feedback]) -> list[Part]:
    """Comments and failed checks. Empty if none of them has anything that the model may read."""
    parts = []
    for one in feedback:
        if one.kind == Feedback.Kind.FAILED_CHECK:
            parts += _check_parts(ctx, one)
        elif one.path and not ctx.may_send(one.path):
            ctx.job.report(f"Left out a comment on {one.path}, which models may not see")
        elif words_of(one):
            parts += _comment_parts(one)
    return parts


def files_named_in(parts: Sequence[Part], tree: Tree) -> list[str]:
    logs = "\n".join(part.text for part in parts if part.source == "tests")
    return [*(part.path for part in parts if part.path), *(path for path in tree if path in logs)]
