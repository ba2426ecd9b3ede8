"""What a conversation's tools work on: a tree, a shell, and the rules on what the model may see of them."""

import re
from dataclasses import dataclass, field
from functools import cache, cached_property, partial

from agents.context.parts import masked_diff
from agents.gateway.prompt import Part
from agents.loop.attachments import attached_files, masked_text
from agents.loop.trimming import pointer_to, trim
from agents.runs.context import RunContext
from gitops.changes.services import files_between
from gitops.git.trees import Tree
from quad.core.text import counted
from quad.jobs.models import JobEvent, Queue
from quad.security.masking import mask
from quality.sandbox.processes import shorten
from quality.shell.shell import Shell
from tickets.models import Attachment

MAX_SHOWN_DIFF = 20_000


@dataclass
class Workspace:
    ctx: RunContext
    tree: Tree
    is_local: bool  # The conversation stays with local providers, so it may see local-only files.
    notes: dict[str, str] = field(default_factory=dict)
    attachments: dict[str, str] = field(default_factory=dict)  # Their ids, by path.
    step: str = ""  # The one that is being taken.
    syntax_refusals: int = 0

    def __post_init__(self) -> None:
        self._start, self.is_hidden = self.tree, cache(self._is_hidden)

    def _is_hidden(self, path: str) -> bool:
        return not self.ctx.may_send(path) or (not self.is_local and self.ctx.repository.path_rules.local_only(path))

    @property
    def hides_local_only(self) -> bool:
        return not self.is_local and bool(self.ctx.repository.local_only.strip())

    @cached_property
    def shell(self) -> Shell:
        self.ctx.job.move_to(Queue.BATCH)
        return Shell(
            self.ctx.job,
            self.ctx.base,
            self._start,
            self.is_hidden,
            hides_local_only=self.hides_local_only,
            attachments=partial(attached_files, self.ctx, self.attachments),
        )

    def attached_text(self, path: str) -> str | None:
        """None unless the path is that of an attachment that is text."""
        attachment = Attachment.objects.filter(pk=self.attachments[path]).first() if path in self.attachments else None
        return masked_text(self.ctx, attachment) if attachment else None

    def masked(self, text: str) -> str:
        return mask(text, known=self.ctx.known_secrets(self.tree))

    def files_named_in(self, text: str) -> tuple[str, ...]:
        words = {word.removeprefix("/sandbox/work/").removeprefix("./") for word in re.findall(r"[\w./@+-]+", text)}
        files = (path for path in words if path in self.tree and not self.is_hidden(path))
        return tuple(sorted({*files, *words.intersection(self.attachments)}))

    def quoting(self, text: str, most: int, source: str, *, is_log: bool = True) -> tuple[Part, dict[str, str]]:
        """The text as the model gets it and, if that is only a part, the whole as a note."""
        name, text = f"{len(self.notes) + 1}.txt", self.masked(text)
        if len(text) <= most:
            return Part(text, source, derived_from=self.files_named_in(text)), {}
        shown = f"{trim(text, most, is_log=is_log)}\n{pointer_to(name)}"
        return Part(shown, source, derived_from=self.files_named_in(shown)), {name: text}

    def report_change(self, verb: str, tree: Tree) -> list[str]:
        """Put the diff on the timeline, and return the paths."""
        files = files_between(self.tree, tree)
        names = ", ".join(file.path for file in files) if len(files) <= 3 else counted(len(files), "file")
        diff = shorten("\n".join(map(masked_diff, files)), MAX_SHOWN_DIFF)
        self.ctx.job.report(f"{verb} {names}", style=JobEvent.Style.DIFF, detail=diff)
        return [file.path for file in files]
