"""Starts actions, for the editor and for the API."""

import hashlib
import json
from dataclasses import asdict
from typing import Any

from django.db import transaction

from agents.editor.actions.catalog import ACTIONS
from agents.editor.actions.code.sources import Source
from agents.editor.actions.completion import window_around
from agents.editor.actions.custom.templates import template_named
from agents.editor.actions.models import Destination, DraftAction
from agents.editor.actions.targets import Pointer, Target, read_source
from agents.editor.actions.tasks import action_job, commit_message_job, completion_job, editor_action_job
from agents.editor.actions.testing.generation import place_of_tests
from gitops.drafts.services import tree_of_draft
from gitops.git.trees import Tree
from gitops.models import Change, EditorDraft, Repository
from quad.core.errors import InvalidInput
from quad.jobs.models import Job
from quad.jobs.services import start_job
from quad.models import Membership


def _key(*parts: Any) -> str:
    """A second request for the same thing joins the first, so a double click pays once."""
    return f"action {hashlib.sha256(json.dumps(parts).encode()).hexdigest()}"


def _subject(repository: Repository) -> str:
    return f"actions:{repository.pk}"


def start_action(
    *, repository: Repository, actor: Membership, action: str, pointer: Pointer, branch: str = "", name: str = ""
) -> Job:
    repository.require_active()
    asked = {
        "repository": repository.name,
        "branch": branch,
        "action": action,
        "pointer": asdict(pointer),
        "name": name,
    }
    title, key = f"{name or ACTIONS[action].title}: {pointer.symbol or pointer.path}", _key(actor.pk, asked)
    return start_job(action_job, by=actor, title=title, subject=_subject(repository), unique_key=key, **asked)


def _preview(draft: EditorDraft, tree: Tree, action: str, target: Target, name: str) -> tuple[str, int]:
    """The file in which the reply streams, and the line below which. Words and new files go to a panel instead."""
    if action == "generate-tests":
        path = place_of_tests(draft.repository, tree, target.source).path
        return (path, len(read_source(tree, path).lines) - 1) if path in tree else ("", 0)
    if action in ("document", "implement"):
        symbol = target.require_definition().symbol
        return target.source.path, symbol.start_line - 1 if action == "document" else symbol.end_line
    if action == "custom":
        destination = template_named(draft.repository, tree, name).destination
        if destination in (Destination.REPLACE, Destination.INSERT):
            return target.source.path, target.lines[1] if destination == Destination.REPLACE else target.line
    return "", 0


def start_editor_action(
    *, draft: EditorDraft, actor: Membership, action: str, pointer: Pointer, name: str = ""
) -> DraftAction:
    draft.repository.require_active()
    if action not in ACTIONS:
        raise InvalidInput("There is no such action. Reload the editor.")
    tree = tree_of_draft(draft)
    target = Target(read_source(tree, pointer.path), pointer)
    ACTIONS[action].check(target)
    path, line = _preview(draft, tree, action, target, name)
    label = template_named(draft.repository, tree, name).title if action == "custom" else ACTIONS[action].title
    asked = {"action": action, "pointer": asdict(pointer), "name": name}
    key = _key(str(draft.pk), action, name, str(target))
    with transaction.atomic():
        job = start_job(
            editor_action_job,
            by=actor,
            title=f"{label}: {target}",
            subject=_subject(draft.repository),
            unique_key=key,
            **asked,
        )
        fields = {"text": target.source.text, "preview_path": path, "preview_line": line}
        return draft.actions.get_or_create(job=job, defaults=fields)[0]


def start_completion(*, repository: Repository, actor: Membership, source: Source, offset: int) -> Job:
    repository.require_active()
    asked = {"repository": repository.name, "path": source.path, **window_around(source, offset)}
    return start_job(completion_job, by=actor, title=f"Complete {source.path}", subject=_subject(repository), **asked)


def start_commit_message(
    *, repository: Repository, actor: Membership, about: EditorDraft | Change | str, **ticks: list[str]
) -> Job:
    """`about` may be a branch's name. For a draft, `ticks` are the arguments of `staged_paths`."""
    repository.require_active()
    asked: dict[str, Any]
    if isinstance(about, str):
        asked = {"repository": repository.name, "branch": about}
    else:
        asked = {"draft_id" if isinstance(about, EditorDraft) else "change_id": str(about.pk), "ticks": ticks}
    title, key = "Write a commit message", _key(actor.pk, asked)
    return start_job(commit_message_job, by=actor, title=title, subject=_subject(repository), unique_key=key, **asked)
