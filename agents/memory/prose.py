"""A model's draft of the prose that the code alone cannot give."""

import posixpath
import re
from dataclasses import dataclass, field

from pydantic import OnErrorOmit

from agents.context.parts import context_parts
from agents.gateway.activities import Activity
from agents.gateway.prompt import Part
from agents.prompts import render_prompt
from agents.runs.context import RunContext
from agents.runs.retries import ask_for_object
from gitops.edits import EditRefused, find_json_object
from gitops.git.trees import Tree
from indexing.codemap.services import map_for
from quad.core.errors import UnusableReply
from quality.ai_folder.blanks import Blank, blanks_in
from quality.ai_folder.markdown import plain, text_of, written_part
from quality.ai_folder.references import References
from quality.ai_folder.sources import CommitSource
from quality.lenient import LenientModel

REQUEST = "Describe the purpose, architecture, domain model, main flows and coding patterns of this repository"
MAP_TOKENS = 3000
MAX_KEY_FILES = 6
MAX_SECTION_LENGTH = 4000


@dataclass(frozen=True)
class DraftingContext(RunContext):
    def may_send(self, path: str) -> bool:
        """Every provider may come to read the memory, so it must not rest on a file that only some may see."""
        return not self.repository.path_rules.restricts(path)


class _Section(LenientModel):
    file: str = ""
    heading: str = ""
    text: str = ""


class _Reply(LenientModel):
    sections: list[OnErrorOmit[_Section]] = []


def _read(reply: str, blanks: list[Blank]) -> dict[Blank, str]:
    wanted = {(posixpath.basename(blank.path), blank.heading.casefold()): blank for blank in blanks}
    answers = {}
    for section in _Reply.model_validate(find_json_object(reply, "sections")).sections:
        blank = wanted.get((posixpath.basename(section.file), section.heading.strip("# ").casefold()))
        if blank and 0 < len(section.text.strip()) <= MAX_SECTION_LENGTH:
            answers[blank] = section.text
    if not answers:
        raise EditRefused('"sections" has none of the sections that were asked for, each with "file" and "heading".')
    return answers


def _ask(ctx: DraftingContext, tree: Tree, blanks: list[Blank]) -> dict[Blank, str]:
    so_far = [
        Part(f"{path} so far:\n{text}", "memory", path, is_optional=True)
        for path in ctx.sendable(dict.fromkeys(blank.path for blank in blanks))
        if path not in ctx.base.tree() and (text := written_part(text_of(tree, path)))
    ]
    readmes = [path for path in tree if re.fullmatch(r"(?i)(?:readme|contributing|architecture)(?:\.\w+)?", path)]
    prompt = context_parts(
        ctx,
        ctx.base.tree(),
        render_prompt("draft_memory"),
        [*so_far, Part(render_prompt("memory_blanks", blanks=blanks), "instructions")],
        named=ctx.sendable([*readmes, *map_for(ctx.repository).key_files[:MAX_KEY_FILES]]),
        map_tokens=MAP_TOKENS,
    )
    return ask_for_object(ctx, Activity.DRAFT_MEMORY, prompt, lambda reply: _read(reply, blanks))[0]


@dataclass(frozen=True)
class DraftedProse:
    tree: Tree
    drafted: list[Blank] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # Why what was asked for is missing, a sentence each.


def draft_prose(ctx: DraftingContext, tree: Tree) -> DraftedProse:
    """The tree with some of its blanks filled. What people have written is never touched."""
    if not (blanks := list(blanks_in(tree))):
        ctx.job.report("No section is left for a model to draft")
        return DraftedProse(tree)
    try:
        answers = _ask(ctx, tree, blanks)
    except UnusableReply:
        return DraftedProse(tree, problems=["The model gave no usable draft, so the descriptions are still empty."])
    references = References(CommitSource(ctx.repository.name, tree, ctx.base.commit))
    files, drafted, problems = {blank.path: tree[blank.path] for blank in answers}, [], []
    for blank, answer in answers.items():
        left_out = f"The model's draft of “{blank.heading}” was left out, because"
        if invented := [target for _, target in references.broken_in(blank.path, plain(answer))]:
            problems.append(f"{left_out} it names {invented[0]}, which does not exist.")
            continue
        try:
            files[blank.path] = blank.filled_in(files, answer)
        except EditRefused:
            problems.append(f"{left_out} the encoding of {blank.path} cannot hold it.")
        else:
            drafted.append(blank)
    return DraftedProse(tree.with_files(files), drafted, problems)
