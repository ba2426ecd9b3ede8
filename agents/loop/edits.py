"""Turns one reply into a tree, or into a refusal that the model can act on."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from django.conf import settings

from agents.runs.context import RunContext
from gitops.edits import EditRefused, StructuredDiff, apply_diff, decode_text
from gitops.git.commands import PathRefused
from gitops.git.trees import Tree
from gitops.mirrors.secrets import secrets_of_files
from quad.core.text import storable, storable_json
from quad.security.masking import adds_placeholder, has_placeholder, restore
from quality.review.drafts import Draft


def _text_of(data: bytes | None) -> str:
    decoded = decode_text(data or b"")
    return decoded.text if decoded else ""


def _require_editable(ctx: RunContext, tree: Tree, paths: list[str] | tuple[str, ...]) -> None:
    """A model may not touch what it may not see: a refusal would quote the file, and a rename would expose it."""
    for path in paths:
        if path in tree and not ctx.may_send(path):
            raise EditRefused(f"The team does not let models see or change {path}. Leave it alone.")


def _require_still_restricted(ctx: RunContext, renamed: Mapping[str, str]) -> None:
    rules = ctx.repository.path_rules
    for path, old_path in renamed.items():
        if rules.local_only(old_path) and not (rules.local_only(path) or rules.never_send(path)):
            raise EditRefused(f"Only local models may see {old_path}, and moving it to {path} would expose it.")


def with_secrets_restored(ctx: RunContext, tree: Tree, path: str, text: str) -> str:
    """Text that a model wrote for this file, with the file's own secrets in place of their placeholders."""
    if not (has_placeholder(text) and path in tree):
        return text
    original = _text_of(tree[path])
    text = restore(text, original, path, ctx.known_secrets(tree))
    return restore(text, original, path, secrets_of_files(tree, [path]))  # As a refusal quotes it.


def require_no_new_placeholder(path: str, old: str, new: str) -> None:
    if adds_placeholder(old, new):
        raise EditRefused(
            f"{path}: a masked secret may stay in its own file, exactly as shown, but cannot be copied to another. "
            "Refer to the setting that holds it or, in a test, make up a value."
        )


def apply_to_tree(ctx: RunContext, tree: Tree, diff: StructuredDiff) -> Draft:
    try:
        applied = apply_diff(tree, diff.map_text(partial(with_secrets_restored, ctx, tree)), links=tree.links)
    except EditRefused as refusal:
        _require_editable(ctx, tree, refusal.paths)
        raise
    _require_editable(ctx, tree, list(applied.changed))
    _require_still_restricted(ctx, applied.renamed)
    if len(applied.changed) - len(applied.renamed) > settings.MAX_CHANGE_FILES:
        raise EditRefused(f"A change may touch at most {settings.MAX_CHANGE_FILES} files (QUAD_MAX_CHANGE_FILES).")
    for path, data in applied.changed.items():
        old_path = applied.renamed.get(path, path)
        old = f"{old_path}\n{_text_of(tree[old_path])}" if old_path in tree else ""
        require_no_new_placeholder(path, old, f"{path}\n{_text_of(data)}")
    try:
        draft = Draft(tree.with_files(applied.changed, applied.renamed))
    except PathRefused as error:
        raise EditRefused(error.message) from error
    ctx.require_acceptable(tree, draft.tree)
    claims = storable_json(diff.extras)
    message = claims.pop("commit_message", "")
    return replace(
        draft,
        explanation=storable(diff.explanation),
        validation_steps=diff.validation_steps,
        commit_message=message if isinstance(message, str) else "",
        claims=claims,
    )
