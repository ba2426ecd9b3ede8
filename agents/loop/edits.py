"""What a model may do to a tree, with the edit tool or with a command."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

from django.conf import settings

from agents.runs.context import RunContext
from gitops.edits import EditRefused, StructuredDiff, apply_diff, decode_text
from gitops.git.commands import PathRefused
from gitops.git.trees import Tree
from gitops.mirrors.secrets import secrets_of_files
from quad.security.masking import adds_placeholder, has_placeholder, restore
from quality.shell.written_files import ATTACHMENTS


def _text_of(data: bytes | None) -> str:
    decoded = decode_text(data or b"")
    return decoded.text if decoded else ""


def _require_editable(tree: Tree, paths: Iterable[str], is_hidden: Callable[[str], bool]) -> None:
    """A model may not touch what it may not see: a refusal would quote the file, and a rename would expose it."""
    for path in paths:
        if path in tree and is_hidden(path):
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


def require_allowed(ctx: RunContext, before: Tree, after: Tree) -> None:
    if len(ctx.base.tree().differences(after, find_renames=True)) > settings.MAX_CHANGE_FILES:
        raise EditRefused(f"A change may touch at most {settings.MAX_CHANGE_FILES} files (QUAD_MAX_CHANGE_FILES).")
    differences = before.differences(after, find_renames=True)
    _require_still_restricted(ctx, {one.path: one.old_path for one in differences if one.path != one.old_path})
    for path, old_path, _, _ in differences:
        if path.startswith(f"{ATTACHMENTS}/") and path not in before:
            raise EditRefused(f"{ATTACHMENTS}/ holds the ticket's attachments, and cannot be part of the change.")
        old = f"{old_path}\n{_text_of(before[old_path])}" if old_path in before else ""
        require_no_new_placeholder(path, old, f"{path}\n{_text_of(after.get(path))}")
    ctx.require_acceptable(before, after)


def apply_to_tree(ctx: RunContext, tree: Tree, diff: StructuredDiff, is_hidden: Callable[[str], bool]) -> Tree:
    try:
        applied = apply_diff(tree, diff.map_text(partial(with_secrets_restored, ctx, tree)), links=tree.links)
    except EditRefused as refusal:
        _require_editable(tree, refusal.paths, is_hidden)
        raise
    _require_editable(tree, applied.changed, is_hidden)
    _require_still_restricted(ctx, applied.renamed)
    try:
        edited = tree.with_files(applied.changed, applied.renamed)
    except PathRefused as error:
        raise EditRefused(error.message) from error
    require_allowed(ctx, tree, edited)
    return edited
