"""Makes a ticket of an issue, with its images."""

import re
from datetime import datetime
from urllib.parse import unquote

from django.conf import settings

from agents.forge_issues.events import Event
from agents.pull_requests.visible_text import visible_image_links, visible_text, without_invisibles
from gitops.forges import Forge, ForgeImage, RateLimited
from gitops.models import Repository
from quad.core.errors import Conflict, InvalidInput, QuadError
from quad.core.text import one_line
from quad.security.masking import mask
from tickets.importing.issues import description_of, import_requested_issue
from tickets.models import Attachment, Ticket
from tickets.services import attach_file, record_history, update_ticket
from tickets.services.attachments import media_type_of


def _images_of(forge: Forge, event: Event, *, is_trusted: bool) -> list[ForgeImage]:
    """Of a stranger's, only those that the issue shows. One with no link is listed below the text."""
    issue, most = event.issue, settings.MAX_TICKET_ATTACHMENTS + 1
    images = forge.list_images(issue.number)
    if not is_trusted:
        shown = visible_image_links(issue.body)
        images = [image for image in images if not image.link or unquote(image.link) in shown]
    return images[:most] + (forge.list_images(issue.number, event.comment_id)[:most] if event.comment_id else [])


def _attach_images(
    forge: Forge, images: list[ForgeImage], ticket: Ticket, *, is_trusted: bool
) -> dict[str, Attachment]:
    """By their links. One that cannot be had is named in the ticket's history, and holds up nothing."""
    attached = {}
    for image in images:
        try:
            content = forge.download_image(image, settings.MAX_ATTACHMENT_BYTES)
            if not (is_trusted or media_type_of(content).startswith("image/")):  # Text would reach the model unread.
                raise InvalidInput("It is not a PNG, JPEG, GIF or WebP image.")
            attached[image.link] = attach_file(ticket=ticket, actor=None, name=image.name, content=content)
        except RateLimited:
            raise
        except QuadError as error:
            name = one_line(image.name)[:100]
            record_history(ticket, None, f"could not attach {name} from the issue. {mask(error.message)}")
    return attached


def _with_own_links(text: str, attached: dict[str, Attachment]) -> str:
    def as_markdown(tag: re.Match[str]) -> str:
        return next((one.markdown for link, one in attached.items() if link and link in tag[0]), tag[0])

    text = re.sub(r"<img\b[^<>]*>", as_markdown, text, flags=re.IGNORECASE)
    for link, attachment in attached.items():
        if link:  # GitLab writes the size after it, which would show as text.
            target = rf"\]\({re.escape(link)}(?:\s[^()]*)?\)(?:\{{(?:width|height)=[^{{}}]*\}})?"
            text = re.sub(target, f"]({attachment.get_absolute_url()})", text)
    return text


def import_issue(repository: Repository, forge: Forge, event: Event, seen_at: datetime) -> Ticket:
    """`seen_at` is when someone with write access last asked for it."""
    issue = event.issue
    is_trusted = issue.author == event.author or bool(forge.can_write(issue.author))
    images = _images_of(forge, event, is_trusted=is_trusted)
    # Asked last, so that the answer covers the text and the images that have been read.
    if not is_trusted and (edited_at := forge.last_edited(issue.number)) and edited_at > seen_at:
        raise Conflict(
            "The issue has changed since it was asked for, and its author is not known to have write access. "
            "Read it again, and then comment /quad."
        )
    ticket = import_requested_issue(repository, issue)
    attached = _attach_images(forge, images, ticket, is_trusted=is_trusted)
    if ticket.description == description_of(issue):  # Or else it has been rewritten in QUAD.
        # Whoever asks for a stranger's issue has read it as the forge shows it. The model must read no more than that.
        text = _with_own_links(ticket.description, attached) if is_trusted else visible_text(ticket.description)
        title = without_invisibles(ticket.title).strip() or f"Issue #{issue.number}"
        update_ticket(ticket=ticket, actor=None, title=title, description=text)
    return ticket
