"""Files on tickets. They are kept in the database, so every backup has them."""

import io
import re
from collections.abc import Sequence
from itertools import count
from pathlib import PurePosixPath

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.template.defaultfilters import filesizeformat
from PIL import Image

from quad.core.errors import InvalidInput, TooLarge
from quad.core.text import one_line
from quad.models import Membership, Role
from tickets.models import Attachment, Ticket
from tickets.services.editing import lock, user_of
from tickets.services.history import record_history

MediaType = Attachment.MediaType
IMAGE_FORMATS = {"PNG": MediaType.PNG, "JPEG": MediaType.JPEG, "GIF": MediaType.GIF, "WEBP": MediaType.WEBP}
MAX_PIXELS = 50_000_000  # A small file can unpack to gigabytes.
MULTIPART_OVERHEAD_BYTES = 16 * 1024
MAX_STEM_BYTES, MAX_SUFFIX_LENGTH = 150, 10


def size_refusal(name: str = "The file") -> TooLarge:
    limit = filesizeformat(settings.MAX_ATTACHMENT_BYTES).replace("\xa0", " ").replace(".0 ", " ")
    return TooLarge(f"{name} is over the limit of {limit} (QUAD_MAX_ATTACHMENT_BYTES). Attach a smaller one.")


def require_room_for_one(body_length: int) -> None:
    if body_length > settings.MAX_ATTACHMENT_BYTES + MULTIPART_OVERHEAD_BYTES:
        raise size_refusal()


def require_room_for_several(body_length: int) -> None:
    """For a form that also has text."""
    room_for_files = settings.MAX_TICKET_ATTACHMENTS * (settings.MAX_ATTACHMENT_BYTES + MULTIPART_OVERHEAD_BYTES)
    if body_length > room_for_files + settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
        raise size_refusal("A file")


def _image_type(content: bytes) -> MediaType | None:
    """Only for an image that decodes, since a provider refuses a whole request over a damaged one."""
    for name, media_type in IMAGE_FORMATS.items():
        try:
            with Image.open(io.BytesIO(content), formats=[name]) as image:
                if image.width * image.height <= MAX_PIXELS:
                    image.load()
                    return media_type
        except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError):
            continue
    return None


def media_type_of(content: bytes) -> MediaType:
    is_binary = b"\0" in content[:8000] or content.startswith(b"%PDF-")
    return _image_type(content) or (MediaType.BINARY if is_binary else MediaType.TEXT)


def _file_names(given: str) -> tuple[str, str]:
    """The stem and the suffix of a name that holds no folder, and nothing that would hide or disguise it."""
    last_part = re.split(r"[/\\]", one_line(given))[-1]
    path = PurePosixPath("".join(filter(str.isprintable, last_part)).strip(". ") or "file")
    stem, suffix = (path.stem, path.suffix) if len(path.suffix) <= MAX_SUFFIX_LENGTH else (path.name, "")
    return stem.encode()[:MAX_STEM_BYTES].decode(errors="ignore"), suffix


def attach_file(*, ticket: Ticket, actor: Membership | None, name: str, content: bytes) -> Attachment:
    """The same file again gives the attachment that exists. Another file of the same name is numbered."""
    user, (stem, suffix) = user_of(actor), _file_names(name)
    if len(content) > settings.MAX_ATTACHMENT_BYTES:
        raise size_refusal(stem + suffix)
    if not content:
        raise InvalidInput(f"{stem}{suffix} is empty.")
    media_type = media_type_of(content)
    with transaction.atomic():
        lock(ticket)
        existing = {attachment.name: attachment for attachment in ticket.attachments.all()}
        for number in count(1):
            name = f"{stem}-{number}{suffix}" if number > 1 else stem + suffix
            if (namesake := existing.get(name)) is None:
                break
            if namesake.size == len(content) and bytes(namesake.content) == content:
                return namesake
        if len(existing) >= settings.MAX_TICKET_ATTACHMENTS:
            raise TooLarge(
                f"{ticket.key} has reached the limit of {settings.MAX_TICKET_ATTACHMENTS} attachments "
                "(QUAD_MAX_TICKET_ATTACHMENTS). Delete one first.",
                code="too_many_attachments",
            )
        Ticket.objects.filter(pk=ticket.pk).update(is_proposal=False)
        record_history(ticket, actor, f"attached {name}")
        return ticket.attachments.create(
            name=name, size=len(content), media_type=media_type, content=content, uploaded_by=user
        )


@transaction.atomic
def attach_uploads(*, ticket: Ticket, actor: Membership, uploads: Sequence[UploadedFile]) -> list[Attachment]:
    """All or none. Of a file that is too large, only enough is read to tell."""
    most = settings.MAX_ATTACHMENT_BYTES + 1
    return [attach_file(ticket=ticket, actor=actor, name=file.name or "", content=file.read(most)) for file in uploads]


@transaction.atomic
def delete_attachment(*, attachment: Attachment, actor: Membership) -> None:
    actor.require(Role.DEVELOPER)
    record_history(attachment.ticket, actor, f"deleted the attachment {attachment.name}")
    attachment.delete()
