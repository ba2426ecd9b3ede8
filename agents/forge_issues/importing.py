"""Makes a ticket of an issue, with its images."""

import re
from datetime import datetime

from django.conf import settings

from agents.forge_issues.events import Event
from agents.pull_requests.visible_text import visible_text, without_invisibles
from gitops.forges import Forge, ForgeImage, RateLimited
from gitops.models import Repository
from quad.core.errors import Conflict, QuadError
from quad.core.text import one_line
from quad.security.masking import mask
from tickets.importing.issues import description_of, import_requested_issue
from tickets.models import Attachment, Ticket
from tickets.services import attach_file, record_history, update_ticket


def _images_of(forge: Forge, event: Event) -> list[ForgeImage]:
    lists = (forge.list_images(event.issue.number, comment_id) for comment_id in dict.fromkeys(("", event.comment_id)))
    return [image for images in lists for image in images[: settings.MAX_TICKET_ATTACHMENTS + 1]]


def _attach_images(forge: Forge, images: list[ForgeImage], ticket: Ticket) -> dict[str, Attachment]:
    """By their links. One that cannot be had is named in the ticket's history, and holds up nothing."""
    attached = {}
    for image in images:
        try:
            content = forge.download_image(image, settings.MAX_ATTACHMENT_BYTES)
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
    is_trusted = issue.author == event.author or forge.can_write(issue.author)
    images = _images_of(forge, event)
    # Asked last, so that the answer covers the text and the images that have been read.
    if not is_trusted and (edited_at := forge.last_edited(issue.number)) and edited_at > seen_at:
        raise Conflict(
            "The issue has changed since it was asked for, and its author is not known to have write access. "
            "Read it again, and then comment /quad."
        )
    ticket = import_requested_issue(repository, issue)
    attached = _attach_images(forge, images, ticket)
    if ticket.description == description_of(issue):  # Or else it has been rewritten in QUAD.
        # Whoever asks for a stranger's issue has read it as the forge shows it. The model must read no more than that.
        text = _with_own_links(ticket.description, attached) if is_trusted else visible_text(ticket.description)
        title = without_invisibles(ticket.title).strip() or f"Issue #{issue.number}"
        update_ticket(ticket=ticket, actor=None, title=title, description=text)
    return ticket
