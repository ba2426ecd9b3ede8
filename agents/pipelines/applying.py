"""Turns one reply into a tree, or into a refusal that the model can act on."""

from collections.abc import Mapping
from dataclasses import replace

from django.conf import settings

from agents.pipelines.work import Draft, Work
from gitops.edits import EditRefused, StructuredDiff, apply_diff, decode_text
from gitops.git import PathRefused
from gitops.trees import Tree
from quad.masking import has_placeholder, restore
from quad.text import storable, storable_json


def _text_of(data: bytes | None) -> str:
    decoded = decode_text(data or b"")
    return decoded.text if decoded else ""


def _require_editable(work: Work, tree: Tree, paths: list[str] | tuple[str, ...]) -> None:
    """A model may not touch what it may not see: a refusal would quote the file, and a rename would expose it."""
    for path in paths:
        if path in tree and not work.may_send(path):
            raise EditRefused(f"The team does not let models see or change {path}. Leave it alone.")


def _require_still_restricted(work: Work, renamed: Mapping[str, str]) -> None:
    rules = work.repository.path_rules
    for path, old_path in renamed.items():
        if rules.local_only(old_path) and not (rules.local_only(path) or rules.never_send(path)):
            raise EditRefused(f"Only local models may see {old_path}, and moving it to {path} would expose it.")


def _with_secrets_restored(tree: Tree, diff: StructuredDiff) -> StructuredDiff:
    return diff.map_text(lambda path, text: restore(text, _text_of(tree.get(path))) if has_placeholder(text) else text)


def apply_to_tree(work: Work, tree: Tree, diff: StructuredDiff) -> Draft:
    try:
        applied = apply_diff(tree, _with_secrets_restored(tree, diff), links=tree.links)
    except EditRefused as refusal:
        _require_editable(work, tree, refusal.paths)
        raise
    _require_editable(work, tree, list(applied.changed))
    _require_still_restricted(work, applied.renamed)
    if len(applied.changed) - len(applied.renamed) > settings.MAX_CHANGE_FILES:
        raise EditRefused(f"A change may touch at most {settings.MAX_CHANGE_FILES} files (QUAD_MAX_CHANGE_FILES).")
    for path, data in applied.changed.items():
        if has_placeholder(_text_of(data)) and not has_placeholder(_text_of(tree.get(applied.renamed.get(path, path)))):
            raise EditRefused(f"{path}: a masked secret may stay in its own file, but cannot be copied to another.")
    try:
        draft = Draft(tree.with_files(applied.changed, applied.renamed))
    except PathRefused as error:
        raise EditRefused(error.message) from error
    work.require_acceptable(tree, draft.tree)
    claims = storable_json(diff.extras)
    message = claims.pop("commit_message", "")
    return replace(
        draft,
        explanation=storable(diff.explanation),
        validation_steps=diff.validation_steps,
        commit_message=message if isinstance(message, str) else "",
        claims=claims,
    )
