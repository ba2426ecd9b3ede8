"""What a model gets of the files on a ticket and on its parent. Prompts and steps store their ids, not their bytes."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from agents.gateway.prompt import Part, Prompt
from agents.loop.trimming import trim
from agents.prompts import render_prompt
from agents.runs.context import RunContext
from gitops.edits import decode_text
from quad.core.markdown import fenced
from quad.core.text import counted, storable
from quad.security.masking import mask
from quality.shell.written_files import ATTACHMENTS
from tickets.models import Attachment, Ticket

# In characters, for all the text files together. With no work tree, the excerpts are all that the model gets.
EXCERPTS_WITH_WORK_TREE, EXCERPTS_WITHOUT = 4000, 16_000


@dataclass(frozen=True)
class Attached:
    parts: list[Part] = field(default_factory=list)
    ids: dict[str, str] = field(default_factory=dict)  # By path in the work tree.

    def added_to(self, prompt: Prompt) -> Prompt:
        """After the ticket. Providers take images only in a user's message."""
        messages = list(prompt.messages)
        if self.parts:
            number = next(number for number, message in enumerate(messages) if message.role == "user")
            parts = messages[number].parts
            at = max((index + 1 for index, part in enumerate(parts) if part.source == "ticket"), default=0)
            messages[number] = replace(messages[number], parts=(*parts[:at], *self.parts, *parts[at:]))
        return replace(prompt, messages=tuple(messages))


def _masked(ctx: RunContext, text: str, name: str) -> str:
    return mask(text, name, ctx.known_secrets(ctx.base.tree()))


def masked_text(ctx: RunContext, attachment: Attachment) -> str | None:
    """None for a file that is not text. UTF-16, as PowerShell writes its logs, is text."""
    if attachment.is_image:
        return None
    content = bytes(attachment.content)
    if (decoded := decode_text(content)) and (attachment.is_text or decoded.mark):
        return _masked(ctx, storable(decoded.text), attachment.name)
    return _masked(ctx, storable(content.decode(errors="replace")), attachment.name) if attachment.is_text else None


def attached_files(ctx: RunContext, ids: dict[str, str]) -> Iterator[tuple[str, bytes]]:
    """One at a time, since they can be large. One that has been deleted since is left out."""
    for path, attachment_id in ids.items():
        if attachment := Attachment.objects.filter(pk=attachment_id).first():
            text = masked_text(ctx, attachment)
            yield path, bytes(attachment.content) if text is None else text.encode()


def _by_path(ticket: Ticket) -> dict[str, Attachment]:
    """The ticket's own come first, since only so many images are sent."""
    found = {f"{ATTACHMENTS}/{one.name}": one for one in ticket.attachments.all()}
    for one in ticket.parent.attachments.all() if ticket.parent else ():
        path = f"{ATTACHMENTS}/{one.name}"
        found[f"{ATTACHMENTS}/{one.ticket.key}/{one.name}" if path in found else path] = one
    return found


def _is_forbidden(ctx: RunContext, path: str, name: str) -> bool:
    """An attachment's name has lost its leading dot, so `env` may have been `.env`."""
    return not ctx.may_send(path) or ctx.repository.path_rules.never_send(f".{name}")


def _holds_a_secret(ctx: RunContext, attachment: Attachment) -> bool:
    characters = bytes(attachment.content).decode("latin-1")
    return _masked(ctx, characters, "") != characters


def attachments_for(ctx: RunContext, *, has_work_tree: bool) -> Attached:
    """Each part has its file's path, so the repository's path rules apply to it."""
    found = _by_path(ctx.ticket) if ctx.ticket else {}
    text_count = sum(not one.is_image for one in found.values())
    most = (EXCERPTS_WITH_WORK_TREE if has_work_tree else EXCERPTS_WITHOUT) // max(text_count, 1)
    lines, parts, ids = list[str](), list[Part](), dict[str, str]()
    while found:
        attachment = found.pop(path := next(iter(found)))  # So that its bytes can be freed.
        if _is_forbidden(ctx, path, attachment.name):
            lines.append(_withhold(ctx, attachment, "the repository's rules keep it from models"))
            continue
        if attachment.is_image:
            kind = "an image"
            parts.append(Part(f"The attached image {attachment.name}.", "attachment", path, image=str(attachment.pk)))
        elif (text := masked_text(ctx, attachment)) is not None:
            kind = counted(len(text.splitlines()), "line")
            extent = "whole file" if len(text) <= most else "shortened"
            parts.append(Part(f"{path} ({extent})\n{fenced(trim(text, most))}", "attachment", path))
        elif _holds_a_secret(ctx, attachment):
            lines.append(_withhold(ctx, attachment, "it is not text, and holds a secret that cannot be masked"))
            continue
        else:
            kind = f"not text, {attachment.size:,} bytes"
        lines.append(f"{path} ({kind})")
        ids[path] = str(attachment.pk)
    if not lines:
        return Attached()
    listing = render_prompt("attachments", lines=lines, has_work_tree=has_work_tree and bool(ids))
    return Attached([Part(listing, "attachment", derived_from=tuple(ids)), *parts], ids)


def _withhold(ctx: RunContext, attachment: Attachment, reason: str) -> str:
    ctx.job.report(f"Left out the attachment {attachment.name}, because {reason}")
    return f"{attachment.name} is withheld, because {reason}"
