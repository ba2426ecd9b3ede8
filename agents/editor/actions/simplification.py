"""The condition simplifier as an action. No model takes part."""

from dataclasses import asdict

from agents.editor.actions.base import ActionContext, Outcome
from agents.editor.actions.models import ActionSettings
from quad.core.errors import InvalidInput
from quality.review.drafts import Draft
from quality.simplifier.markers import explain_markers
from quality.simplifier.source import Refused, simplify_source


def simplify(act: ActionContext) -> Outcome:
    path, keeps_original = act.source.path, ActionSettings.of(act.ctx.repository).keeps_original
    try:
        result = simplify_source(path, act.tree[path], keep_original=keeps_original, lines=act.target.lines)
    except Refused as refusal:
        raise InvalidInput(str(refusal), code="not_simplifiable") from None
    data = {"path": path, "conditions": [asdict(finding) for finding in result.findings]}
    if not result.is_changed:
        has_findings = any(finding.is_about_the_code for finding in result.findings)
        return Outcome(result.summary, data, tone="warn" if has_findings else "info")
    listed = "\n".join(f"- Line {finding.line}: {finding.message}" for finding in result.findings)
    note, title = explain_markers(keeps_original), f"Simplify the conditions of {act.target.definition or path}"
    draft = Draft(act.tree.with_files({path: result.content}), f"{result.summary}\n\n{listed}\n\n{note}")
    return Outcome(result.summary, data, draft, title, note=note)
