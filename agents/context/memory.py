"""The repository's memory, as parts of a prompt."""

from django.conf import settings

from agents.gateway.prompt import Part
from agents.prompts import render_prompt
from agents.runs.context import RunContext
from gitops.changes.services import Base
from gitops.git.trees import Tree
from gitops.mirrors.mirror import Mirror
from quality.ai_folder.documents import read_memory

SOURCE = "memory"


def _accepted_tree(base: Base) -> Tree:
    """Neither a change under review nor a commit on a pull request's branch may write the model's instructions."""
    mirror, repository = Mirror(base.repository), base.repository
    tree = mirror.tree(base.commit)
    if base.branch == repository.branch:
        return tree
    return mirror.tree(mirror.merge_base(repository.head_commit, base.commit))


def memory_parts(ctx: RunContext, budget_tokens: int | None = None) -> list[Part]:
    """A heading, then one part for each file, with its `path`. Empty if the repository has no memory."""
    budget = settings.MEMORY_BUDGET_TOKENS if budget_tokens is None else budget_tokens
    parts = [
        Part(
            f"From {document.path}{', shortened' * document.is_cut}:\n{document.text}",
            SOURCE,
            document.path,
            is_stable=True,
            is_optional=True,
        )
        for document in read_memory(_accepted_tree(ctx.base), budget, may_read=ctx.may_send)
    ]
    return [Part(render_prompt("memory"), SOURCE, is_stable=True, is_optional=True), *parts] if parts else []
