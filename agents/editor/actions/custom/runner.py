"""Runs a custom action, and sends its reply to the destination."""

import posixpath

from agents.editor.actions.base import ActionContext, Outcome, require_sendable, toolchain_of
from agents.editor.actions.code.sources import Source, code_in, require_valid_syntax, unwrapped
from agents.editor.actions.custom.templates import Template, template_named
from agents.editor.actions.explanation import ask_for_text
from agents.editor.actions.models import Destination
from agents.editor.actions.targets import Target
from agents.gateway.activities import Activity
from agents.gateway.prompt import Part
from agents.gateway.routing import permit
from agents.prompts import render_prompt
from gitops.drafts.services import require_free
from gitops.edits import EditRefused, indent_of
from gitops.git.trees import Tree
from gitops.mirrors.secrets import secrets_of_files
from quad.core.errors import InvalidInput
from quad.security.masking import mask
from quality.review.drafts import Draft

_PROSE = (".md", ".markdown", ".mdx", ".rst", ".txt")


def _span(target: Target) -> tuple[int, int]:
    """With nothing selected, the symbol under the cursor stands for the selection."""
    if target.selection or not target.definition:
        return target.span
    start = target.source.offset(target.definition.symbol.start_line, 1)
    return start, start + len(target.definition.text)


def _variables(act: ActionContext) -> dict[str, str]:
    """Masked here, since a template may cut a secret where the gateway would no longer know it."""
    source = act.source
    folder, name = posixpath.split(source.path)
    stem, extension = posixpath.splitext(name)
    return {
        "selection": mask(
            source.text[slice(*_span(act.target))], source.path, secrets_of_files(act.tree, [source.path])
        ),
        "file": mask(source.text, source.path),
        "path": source.path,
        "folder": folder,
        "stem": stem,
        "symbol": str(act.target.definition or ""),
        "language": source.language or extension.lstrip(".") or "text",
        "toolchain": toolchain_of(act.ctx.repository),
    }


def _fitted(source: Source, start: int, end: int, text: str) -> Source:
    """In place of the span, at the indentation that is there."""
    old, line_start = source.text[start:end], source.text.rfind("\n", 0, start) + 1
    lead = source.text[line_start:start]
    line = next(
        (line for line in (lead + old).split("\n") if line.strip()), source.text[line_start:].partition("\n")[0]
    )
    if source.language:
        reply = source.with_text(text)
        text = "\n".join(reply.reindented(range(len(reply.lines)), indent_of(line), reply.indent_step))
        text = text.lstrip() if lead.strip() else text.removeprefix(lead)
    is_above_a_line = start == end and not lead.strip() and source.text[end:].partition("\n")[0].strip()
    ending = f"\n{lead}" if is_above_a_line else "\n" * old.endswith("\n")
    return source.with_text(source.text[:start] + text + ending + source.text[end:])


def _written(act: ActionContext, template: Template, new_path: str, reply: str) -> Tree:
    is_prose = (new_path or act.source.path).lower().endswith(_PROSE)
    text = (unwrapped(reply) if is_prose else code_in(reply)).rstrip()
    if not text.strip():
        raise EditRefused("The reply is empty.")
    if new_path:
        before, after = None, Source(new_path, f"{text}\n")
    else:
        cursor = act.target.span[1]
        span = _span(act.target) if template.destination == Destination.REPLACE else (cursor, cursor)
        before, after = act.source, _fitted(act.source, *span, text)
    require_valid_syntax(before, after)
    return act.writing(after)


def _to_chat(act: ActionContext, template: Template, task: Part) -> Outcome:
    # A chat message does not carry its sources, so a prompt that quotes a local-only file is answered here instead.
    if act.is_in_editor and not any(map(act.ctx.repository.path_rules.local_only, task.paths)):
        permit(act.ctx.job.organization, act.ctx.job.actor, Activity.CUSTOM_ACTION)
        return Outcome("", {"chat": task.text})
    prompt = act.prompt(render_prompt("action_custom", destination=template.destination), [task])
    return Outcome(f"{template.title}: done.", {"content": ask_for_text(act, Activity.CUSTOM_ACTION, prompt)})


def run_custom_action(act: ActionContext) -> Outcome:
    template = template_named(act.ctx.repository, act.tree, act.name)
    sources = tuple(filter(None, (act.source.path, template.path)))
    for path in sources:
        require_sendable(act.ctx, path)
    if template.destination == Destination.REPLACE and len(set(_span(act.target))) == 1:
        raise InvalidInput(f"{template.title} replaces the selection, so select something first.", code="no_selection")
    text, new_path = template.render(_variables(act))
    if not text:
        raise InvalidInput(
            f"The prompt of {template.title} came out empty. It may need a selection.", code="no_selection"
        )
    task = Part(text, "task", derived_from=sources)
    if template.destination == Destination.CHAT:
        return _to_chat(act, template, task)

    new_path = posixpath.normpath(new_path.lstrip("/")) if template.destination == Destination.NEW_FILE else ""
    if new_path:
        require_free([new_path], act.tree.entries)
    prompt = act.prompt(render_prompt("action_custom", destination=template.destination), [task])
    tree = act.converse(Activity.CUSTOM_ACTION, prompt, lambda reply: _written(act, template, new_path, reply))
    if tree == act.tree:
        return Outcome(f"{template.title} changed nothing.", tone="info")
    path = new_path or act.source.path
    summary = f"{template.title}: {'created' if new_path else 'changed'} {path}."
    return Outcome(
        summary, {"path": path}, Draft(tree, summary, seen=frozenset(prompt.paths)), f"{template.title}: {path}"
    )
