"""What every action shares: its prompt's frame, a conversation that sends bad replies back, and its outcome."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from django.urls import reverse

from agents.context.memory import memory_parts
from agents.context.parts import code_part, rules_parts
from agents.editor.actions.code.sources import Source
from agents.editor.actions.targets import Target, read_source
from agents.gateway.activities import Activity
from agents.gateway.calls import Reply
from agents.gateway.prompt import Part, Prompt
from agents.loop.edits import require_no_new_placeholder, with_secrets_restored
from agents.runs.context import RunContext
from agents.runs.retries import CUT_OFF, converse
from gitops.drafts.text import encode_like
from gitops.edits import EditRefused, split_lines
from gitops.git.trees import Tree
from gitops.models import Repository
from indexing.codemap.services import map_for
from indexing.languages import PathIndex, resolve_import
from quad.core.errors import Conflict, InvalidInput, QuadError, TooLarge
from quad.core.links import Link
from quad.models import Role
from quality.review.drafts import Draft

T = TypeVar("T")

MEMORY_TOKENS = 1500
MAX_FOCUS_CHARACTERS = 120_000
HEAD_LINES = 40
LINES_AROUND = 80
MAX_RELATED_FILES = 4
MAX_RELATED_LINES = 120


@dataclass(frozen=True)
class Outcome:
    summary: str  # One sentence for the person who asked.
    data: dict[str, Any] = field(default_factory=dict)
    draft: Draft | None = None  # What was written, if anything.
    title: str = ""  # For a change made of it.
    tone: str = "ok"
    note: str = ""  # What someone needs to know in order to read the diff.
    moves: dict[str, str] = field(default_factory=dict)  # Of renamed files: old path to new.


def toolchain_of(repository: Repository) -> str:
    """Without what restricted files reveal, so that it may go to every provider."""
    rules = repository.path_rules
    return map_for(repository).toolchain_text(exclude=lambda path: rules.never_send(path) or rules.local_only(path))


def require_sendable(ctx: RunContext, path: str) -> None:
    if not ctx.may_send(path):
        settings_url = reverse("gitops:settings", args=[ctx.job.organization.slug, ctx.repository.name])
        raise Conflict(
            f"The repository's path rules keep {path} from every model that is set up. A maintainer can change them.",
            code="restricted_file",
            link=Link(text="Open its settings", url=settings_url, need=Role.MAINTAINER),
        )


def excerpt(source: Source, first: int, last: int, *, is_optional: bool = False) -> Part:
    return code_part(source.path, split_lines(source.text), first, last, is_optional=is_optional)


@dataclass(frozen=True)
class ActionContext:
    """One action at work. `tree` is the code as the person sees it, with their draft if they have one."""

    ctx: RunContext
    tree: Tree
    target: Target
    name: str = ""  # Of a custom action, or the new one in a rename.
    is_in_editor: bool = False

    @property
    def source(self) -> Source:
        return self.target.source

    def prompt(self, instructions: str, task: Sequence[Part]) -> Prompt:
        repository = self.ctx.repository
        system = [
            Part(instructions, "instructions", is_stable=True),
            Part(toolchain_of(repository), "toolchain", is_stable=True),
            *rules_parts(repository),
            *memory_parts(self.ctx, MEMORY_TOKENS),
        ]
        return Prompt.of(system, list(task))

    def code(self, first: int, last: int) -> list[Part]:
        """These lines of the file, with its head and their neighbours as far as there is room."""
        require_sendable(self.ctx, self.source.path)
        if sum(map(len, self.source.lines[first - 1 : last])) > MAX_FOCUS_CHARACTERS:
            raise TooLarge(f"That is over {MAX_FOCUS_CHARACTERS:,} characters of code. Choose a smaller part.")
        start, end = max(first - LINES_AROUND, 1), last + LINES_AROUND
        if sum(map(len, self.source.lines[:HEAD_LINES] + self.source.lines[start - 1 : end])) > MAX_FOCUS_CHARACTERS:
            return [excerpt(self.source, first, last)]
        if start <= HEAD_LINES + 1:
            return [excerpt(self.source, 1, end)]
        return [excerpt(self.source, 1, HEAD_LINES, is_optional=True), excerpt(self.source, start, end)]

    def task(self, text: str) -> Part:
        """It quotes the file, and so inherits its restrictions."""
        return Part(text, "task", derived_from=(self.source.path,))

    def related(self, paths: PathIndex, mentioned_in: str) -> list[Source]:
        """The files that this one imports, or shares a package with, whose names the text uses."""
        own, words = self.source.path, set(words_of(mentioned_in))
        imports = sorted(
            self.source.outline.imports, key=lambda one: words.isdisjoint([*one.members, *words_of(one.module)])
        )
        candidates = [path for imported in imports for path in resolve_import(own, imported, paths)]
        if self.source.language in ("java", "kotlin", "go"):
            beside = [path for path in paths.in_folder(own.rpartition("/")[0]) if path.endswith(own[-3:])]
            named = [path for path in beside if path.rpartition("/")[2].partition(".")[0] in words]
            candidates = [*named, *candidates, *beside]
        found = []
        for path in self.ctx.sendable(path for path in dict.fromkeys(candidates) if path != own)[:20]:
            try:
                source = read_source(self.tree, path)
            except QuadError:
                continue
            if any(symbol.name in words and not symbol.parent for symbol in source.outline.symbols):
                found.append(source)
        return found[:MAX_RELATED_FILES]

    def converse(self, activity: Activity, prompt: Prompt, read: Callable[[str], T]) -> T:
        """Stream a reply and read it. `read` raises EditRefused with what the model should correct."""

        def read_reply(reply: Reply) -> T:
            if reply.is_cut_off:
                raise EditRefused(CUT_OFF)
            return read(reply.text)

        name = activity.value
        return converse(self.ctx, name, activity, prompt, read_reply, wanted="answer", tree=self.tree, stream=True)

    def writing(self, source: Source) -> Tree:
        """The tree with this text, in the file's own encoding and line ends. Raises EditRefused."""
        old = read_source(self.tree, source.path).text if source.path in self.tree else ""
        text = with_secrets_restored(self.ctx, self.tree, source.path, source.text)
        require_no_new_placeholder(source.path, old, text)
        try:
            return self.tree.with_files({source.path: encode_like(self.tree.get(source.path, b""), text)})
        except InvalidInput as error:
            raise EditRefused(error.message) from None


def words_of(text: str) -> list[str]:
    return re.findall(r"[\w$]+", text)


def definitions_used(related: Sequence[Source], mentioned_in: str) -> list[Part]:
    """From each related file, the definitions that the text names."""
    words = set(words_of(mentioned_in))
    return [
        excerpt(source, one.start_line, min(one.end_line, one.start_line + MAX_RELATED_LINES), is_optional=True)
        for source in related
        for one in [symbol for symbol in source.outline.symbols if symbol.name in words and not symbol.parent][:4]
    ]
