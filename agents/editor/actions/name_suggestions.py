"""A model suggests better names. The rename refactoring, with no model, carries out the one that is chosen."""

import re
from contextlib import suppress
from typing import Any

from agents.editor.actions.base import ActionContext, Outcome, words_of
from agents.editor.actions.code.definitions import Definition, definitions_named
from agents.editor.actions.code.sources import code_in, require_valid_syntax
from agents.editor.actions.targets import Target
from agents.gateway.activities import Activity
from agents.prompts import render_prompt
from gitops.edits import EditRefused, find_json_object
from indexing.rename import Rename, apply_rename, plan_rename
from quad.core.text import counted, one_line
from quad.security.masking import mask
from quality.review.drafts import Draft
from quality.validation.grep import codebase_of

MAX_NAMES = 5
MAX_LINES = 200
_LISTED = re.compile(r"(?m)^[\s*\-\d.)]*[`*\"']*([A-Za-z_$][\w$]*)(?:\(\))?[`*\"']*[ \t]*(?:$|[:\-\u2013\u2014] +(.+))")


def nameable(target: Target) -> Definition:
    """What the word under the cursor names in this file, or else the symbol around the cursor."""
    if target.pointer.column and target.source.language:
        offset, text = target.span[0], target.source.text
        start = text.rfind("\n", 0, offset) + 1
        words = re.finditer(r"[\w$]+", target.source.lines[target.line - 1])
        word = next((found[0] for found in words if found.start() <= offset - start <= found.end()), "")
        if len(named := definitions_named(target.source, word)) == 1:
            return named[0]
    return target.require_definition()


def _offers_in(reply: str) -> list[tuple[Any, Any]]:
    with suppress(EditRefused):
        rows = find_json_object(reply, "names")["names"]
        listed = rows if isinstance(rows, list) else []
        return [(row.get("name"), row.get("reason", "")) if isinstance(row, dict) else (row, "") for row in listed]
    return _LISTED.findall(code_in(reply))


def _usable_names(reply: str, definition: Definition) -> dict[str, str]:
    """Each with its reason. A name must be new to its scope, and the file must still parse with it."""
    source, old = definition.source, definition.symbol
    taken = {symbol.name for symbol in source.outline.symbols if symbol.parent == old.parent}
    found = {}
    for name, reason in _offers_in(reply)[: 2 * MAX_NAMES]:
        if isinstance(name, str) and words_of(name) == [name] and name not in taken and len(name) <= 200:
            renamed = source.with_text(re.sub(rf"\b{re.escape(old.name)}\b", name, source.text))
            with suppress(EditRefused):
                require_valid_syntax(source, renamed)
                found[name] = mask(one_line(str(reason)))[:300]
    if not found:
        raise EditRefused("The reply has no valid name that is not in use already.")
    return dict(list(found.items())[:MAX_NAMES])


def _rename_of(definition: Definition, new: str) -> Rename:
    return Rename(str(definition), new, f"{definition.source.path}:{definition.symbol.start_line}")


def suggest_name(act: ActionContext) -> Outcome:
    definition = nameable(act.target)
    symbol = definition.symbol
    code = act.code(symbol.start_line, min(symbol.end_line, symbol.start_line + MAX_LINES))
    task = act.task(f"Suggest names for the {symbol.kind} {definition}, on line {symbol.start_line}.")
    prompt = act.prompt(render_prompt("action_suggest_name"), [*code, task])
    names = act.converse(Activity.SUGGEST_NAME, prompt, lambda reply: _usable_names(reply, definition))
    renames = {name: _rename_of(definition, name) for name in names}
    offers = [
        {"name": name, "reason": names[name], "rename": {"from": one.old, "to": one.new, "path": one.path}}
        for name, one in renames.items()
    ]
    return Outcome(
        f"Suggested names for {definition}.", {"symbol": str(definition), "line": symbol.start_line, "names": offers}
    )


def rename(act: ActionContext) -> Outcome:
    """In a draft. On the repository's branch, that is the work of `agents.refactoring`."""
    definition, codebase = nameable(act.target), codebase_of(act.tree)
    plan = plan_rename(codebase, _rename_of(definition, act.name))
    chosen = [match for match in plan.matches if match.is_default]
    files = apply_rename(codebase, chosen, plan.moves)
    tree = act.tree.with_files(files, {new: old for old, new in plan.moves.items()})
    summary = f"Renames {definition} to {act.name} in {counted(len(chosen), 'place')}."
    left = list(dict.fromkeys(f"{match.path}:{match.line}" for match in plan.matches if not match.is_default))
    if left:
        summary += f" The old name stays at {', '.join(left[:5])}{f' and {len(left) - 5} more' * (len(left) > 5)}."
    title = f"Rename {definition} to {act.name}"
    return Outcome(summary, draft=Draft(tree), title=title, tone="warn" if left else "ok", moves=plan.moves)
