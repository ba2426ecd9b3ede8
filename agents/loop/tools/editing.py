"""Tools that change the tree through the edit engine, and hand it over."""

import json
from contextlib import suppress
from typing import Any

from agents.loop.edits import apply_to_tree
from agents.loop.journal import Result
from agents.loop.tools.base import TEXT, Tool, fields, list_of
from agents.loop.workspace import Workspace
from gitops.edits import Action, EditRefused
from gitops.edits.parsing.structured import read_structured
from gitops.git.trees import Tree
from quality.lessons.metrics.models import Cause
from quality.validation.checks import validate_change

MAX_SYNTAX_REFUSALS = 2  # In a row. The next goes in, and to review with its finding, since parsers can err.


def _one_of(*values: str) -> dict[str, Any]:
    return {"type": "string", "enum": list(values)}


_HUNK = fields("oldContent", "newContent", oldContent=TEXT, newContent=TEXT)
_FILE = fields("path", path=TEXT, action=_one_of(*Action), hunks=list_of(_HUNK), content=TEXT, newPath=TEXT)
_CLAIMS = fields(
    "explanation",
    explanation=TEXT,
    commit_message=TEXT,
    validation_steps=list_of(TEXT),
    decisions=list_of(fields(text=TEXT, basis=_one_of("context", "general", "assumption"), source=TEXT, quote=TEXT)),
    confidence={"type": "number"},
    drift=list_of(fields(text=TEXT, severity=_one_of("minor", "significant"))),
    size=fields(
        affected_layers=list_of(TEXT), uncertainty=_one_of("low", "medium", "high"), suggested_files=list_of(TEXT)
    ),
    diagnosis=fields(
        root_cause=TEXT, missed_pattern=TEXT, category=_one_of(*(one for one in Cause.values if one != Cause.UNKNOWN))
    ),
)


def _syntax_errors(before: Tree, after: Tree) -> Result | None:
    errors = [finding for finding in validate_change(before, after) if finding.is_syntax_error]
    listed = "\n".join(f"{error.path}, line {error.line} of the result: {error.message}" for error in errors[:5])
    text, paths = f"Nothing was applied: the edits would cause a syntax error.\n{listed}", {one.path for one in errors}
    return Result(Result.error(text, *paths).parts, is_error=True, data={"is_syntax_error": True}) if errors else None


@Tool.of(
    "edit",
    "Applies edits to any number of files exactly, or not at all. MODIFY, the default, takes hunks: oldContent is "
    "whole lines copied exactly, as few as occur only once in the file. CREATE takes content; RENAME takes newPath.",
    fields("files", files=list_of(_FILE)),
)
def EDIT(work: Workspace, /, files: Any, **_: Any) -> Result:
    with suppress(ValueError, RecursionError):  # Some models send a nested list as text.
        files = json.loads(files) if isinstance(files, str) else files
    try:
        tree = apply_to_tree(work.ctx, work.tree, read_structured({"files": files}), work.is_hidden)
    except EditRefused as refusal:
        raise EditRefused(f"Nothing was applied. {refusal}", refusal.paths) from None
    if tree == work.tree:
        return Result.saying("That changes nothing.")
    if work.syntax_refusals < MAX_SYNTAX_REFUSALS and (refused := _syntax_errors(work.tree, tree)):
        return refused
    work.report_change("Edited", tree)
    return Result.saying("Applied.", tree=tree)


@Tool.of("finish", "Hands the work tree over, to be verified and reviewed.", _CLAIMS)
def FINISH(work: Workspace, /, explanation: str = "", **claims: Any) -> Result:
    return Result.saying("Handed over.", data={"finish": {"explanation": explanation, **claims}})
