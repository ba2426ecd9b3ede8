"""Stores each step's result. A job that runs again goes through the same conversation, and finds them here."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from agents.gateway.models import Run
from agents.gateway.prompt import Part
from agents.loop.models import Blob, Step
from agents.runs.context import RunContext
from gitops.changes.services import Base
from gitops.git.trees import SUBMODULE, Entry, Tree
from gitops.mirrors.mirror import Mirror
from quad.core.text import storable_json


@dataclass(frozen=True)
class Result:
    parts: tuple[Part, ...]
    tree: Tree | None = None  # If it has changed.
    is_error: bool = False
    notes: dict[str, str] = field(default_factory=dict)
    data: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def saying(cls, text: str, *derived_from: str, **fields: Any) -> "Result":
        return cls((Part(text, "result", derived_from=derived_from),), **fields)

    @classmethod
    def error(cls, text: str, *derived_from: str) -> "Result":
        return cls((Part(text, "refusal", derived_from=derived_from),), is_error=True)


def part_from(row: dict[str, Any]) -> Part:
    return replace(Part(**row), derived_from=tuple(row["derived_from"]))


def tree_at(step: Step, base: Base) -> Tree:
    if tree := Mirror(base.repository).find_tree(step.tree):
        return tree
    links = {path: Entry(*file) for path, file in step.files.items() if file and file[0] == SUBMODULE}
    rest = {path: file for path, file in step.files.items() if path not in links}
    blobs = step.run.blobs.filter(sha__in=[file[1] for file in rest.values() if file])
    contents = {sha: bytes(content) for sha, content in blobs.values_list("sha", "content")}
    files = {path: file and (file[0], contents[file[1]]) for path, file in rest.items()}
    return base.tree().with_entries(links).with_contents(files)


def work_so_far(run: Run) -> tuple[Base, Tree] | None:
    step, place = run.steps.exclude(tree="").last(), run.pins.get("work")
    if not (step and place and run.repository):
        return None
    branch, commit, parent_id = place
    base = Base(run.repository, branch, commit, run.repository.changes.filter(pk=parent_id).first())
    return base, tree_at(step, base)


def _store(ctx: RunContext, name: str, result: Result) -> Step:
    tree = result.tree
    changed = {one.path: one.new for one in ctx.base.tree().differences(tree)} if tree is not None else {}
    known = set(ctx.run.blobs.values_list("sha", flat=True)) if changed else set()
    new = {entry.sha: path for path, entry in changed.items() if entry and entry.mode != SUBMODULE}
    new = {sha: path for sha, path in new.items() if sha not in known}
    contents = dict(tree.read_many(new.values())) if tree is not None and new else {}
    with ctx.job.writing():
        Blob.objects.bulk_create(Blob(run=ctx.run, sha=sha, content=contents[path]) for sha, path in new.items())
        return Step.objects.create(
            run=ctx.run,
            name=name,
            parts=storable_json([asdict(part) for part in result.parts]),
            is_error=result.is_error,
            notes=storable_json(result.notes),
            data=storable_json(result.data),
            tree="" if tree is None else tree.sha,
            files={path: entry and [entry.mode, entry.sha] for path, entry in changed.items()},
        )


def once(ctx: RunContext, name: str, action: Callable[[], Result]) -> Result:
    step = ctx.run.steps.filter(name=name).first() or _store(ctx, name, action())
    tree = tree_at(step, ctx.base) if step.tree else None
    return Result(tuple(map(part_from, step.parts)), tree, step.is_error, step.notes, step.data)
