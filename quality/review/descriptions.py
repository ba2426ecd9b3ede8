"""The text of a pull request."""

import re
from collections.abc import Sequence

from django.template.loader import render_to_string
from django.utils.text import Truncator

from gitops.changes.services import Base
from gitops.git.trees import Difference, Tree
from gitops.models import Approval, Change
from quad.core.absolute_urls import absolute_url
from quad.core.markdown import as_code
from quad.core.text import one_line
from quality.evidence.models import Evidence
from quality.gates.services import outcomes_of
from quality.gates.trail import Trail
from quality.review.pull_requests.checkboxes import unticked
from quality.review.pull_requests.editable_text import BOUNDARY, MAX_BYTES, contained, imitates_quad, shortened_to_fit
from quality.review.pull_requests.repository_templates import filled_in, template_in
from quality.review.usage import spending
from tickets.models import Ticket
from tickets.services import has_open_subtasks

MAX_FILES = 100
MAX_REASONS_LENGTH = 600

_CODE_OR_ACTIVE = re.compile(r"(`[^`\n]+`)|!(?=\[)|<|(?<!\w)@(?=\w)|[#!](?=\d)|/(?:issues|work_items)/(?=\d)")


def _defused(found: re.Match[str]) -> str:
    return found[1] or ("&lt;" if found[0] == "<" else f"{found[0]}\u200b")


def neutralize_markdown(markdown: str) -> str:
    """On a forge, a model's text must not load an image, hide HTML, mention a person or close an issue."""
    return _CODE_OR_ACTIVE.sub(_defused, markdown.replace("\\`", "'"))


def _describe_file(difference: Difference) -> str:
    path = as_code(difference.path)
    if difference.path != difference.old_path:
        return f"{path}, renamed from {as_code(difference.old_path)}"
    return path + ("" if difference.old and difference.new else " (new)" if difference.new else " (deleted)")


def _describe_gates(change: Change) -> list[str]:
    """A reason can quote a model or name a file, so no markup in it may take effect."""
    lines = []
    for outcome in outcomes_of(change):
        reasons = re.sub(
            r"[\[\]*_~`]", r"\\\g<0>", one_line(" ".join(outcome.reasons)).replace("`", "'").replace("\\", "/")
        )
        shortened = Truncator(reasons).chars(MAX_REASONS_LENGTH)
        lines.append(f"**{outcome.title}: {outcome.label.lower()}.** {neutralize_markdown(shortened)}")
    return lines


def _was_reviewed(approval: Approval) -> bool:
    return not approval.change.suggestion.is_automatic


def _summary_of(change: Change, *, is_one_of_several: bool) -> str:
    heading = f"**{change.title}.** " if is_one_of_several else ""
    parts = (heading, change.explanation[:MAX_BYTES].strip() or change.title)
    said = "".join(line for part in parts for line in part.splitlines(keepends=True) if not imitates_quad(line))
    return contained(unticked(neutralize_markdown(said)))


def authors_of(changes: Sequence[Change]) -> str:
    """What generated these changes. A person's edits are credited by the commit's author."""
    outputs = (output for change in changes for output in Trail(**change.suggestion.trail).outputs)
    names = dict.fromkeys("an outside coding agent" if output.is_outside_patch else "QUAD" for output in outputs)
    return " and ".join(names) or "QUAD"


def title_of(changes: Sequence[Change], usual: str) -> str:
    return next(filter(None, (change.suggestion.pull_request_title for change in reversed(changes))), usual)


def editable_part(base: Base, changes: Sequence[Change], ticket: Ticket | None) -> str:
    """What approvers wrote about these changes, or else their explanations, in the template of the base commit."""
    written = [change.suggestion.pull_request_body for change in changes]
    summaries = (_summary_of(change, is_one_of_several=len(changes) > 1) for change in changes)
    text = "\n\n".join(dict.fromkeys(own or summary for own, summary in zip(written, summaries, strict=True)))
    if not any(written):
        template = template_in(base.tree(), base.repository.forge_class.pull_request_templates) or "## Summary"
        link = f"[{ticket.key}]({absolute_url(ticket.get_absolute_url())})" if ticket else ""
        text = re.sub(r"\n{3,}", "\n\n", filled_in(template, summary=text, ticket=link)).strip()
    return shortened_to_fit(text)


def describe(base: Base, tree: Tree, approvals: Sequence[Approval], tickets: list[Ticket], evidence: Evidence) -> str:
    changes = [approval.change for approval in approvals]
    differences = base.tree().differences(tree, find_renames=True)
    context = {
        "ticket": tickets[0] if tickets else None,
        "is_finished": bool(tickets) and not has_open_subtasks(tickets[0], besides=tickets),
        "url": absolute_url((tickets[0] if tickets else changes[0]).get_absolute_url()),
        "editable_part": contained(editable_part(base, changes, tickets[0] if tickets else None)),
        "boundary": BOUNDARY,
        "files": [_describe_file(difference) for difference in differences[:MAX_FILES]],
        "more_files": max(len(differences) - MAX_FILES, 0),
        "evidence": evidence.as_markdown(),
        "approvers": sorted(
            {neutralize_markdown(approval.author_name) for approval in approvals if _was_reviewed(approval)}
        ),
        "is_unreviewed": not all(map(_was_reviewed, approvals)),
        "gates": [(neutralize_markdown(change.title), _describe_gates(change)) for change in changes],
        "overrides": [
            neutralize_markdown(one_line(approval.override_reason))
            for approval in approvals
            if approval.override_reason
        ],
        "steps": list(
            dict.fromkeys(neutralize_markdown(one_line(step)) for change in changes for step in change.validation_steps)
        ),
        "spent": spending(tickets=tickets) if tickets else spending(jobs=[changes[0].suggestion.job_id]),
        "authors": authors_of(changes),
        "is_recorded": any(change.suggestion.is_recorded for change in changes),
    }
    return re.sub(r"\n{3,}", "\n\n", render_to_string("quality/review/pull_request.md", context)).strip()
