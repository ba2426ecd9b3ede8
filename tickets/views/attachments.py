from typing import Any
from uuid import UUID

from csp.decorators import csp
from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.utils.http import content_disposition_header

from quad.api.uploads import limited_by
from quad.core.errors import InvalidInput
from quad.models import Membership, Role
from quad.web.pages import action, page
from tickets import services
from tickets.selectors.access import access_attachment, access_ticket
from tickets.services.attachments import require_room_for_one, size_refusal


def upload_limits() -> dict[str, Any]:
    """For static/js/attachments.js, which refuses a file that is too large before sending it."""
    return {"max_bytes": settings.MAX_ATTACHMENT_BYTES, "too_large": size_refusal("{name}").message}


@limited_by(require_room_for_one)
@action(Role.DEVELOPER)
def attach(request: HttpRequest, member: Membership, key: str) -> HttpResponse:
    ticket = access_ticket(member, key)
    if not (uploads := request.FILES.getlist("file")):
        raise InvalidInput("Choose a file first.")
    attachments = services.attach_uploads(ticket=ticket, actor=member, uploads=uploads)
    if request.accepts("text/html"):
        return redirect(ticket)
    return JsonResponse({"markdown": "\n".join(attachment.markdown for attachment in attachments)})


@action(Role.DEVELOPER)
def delete(request: HttpRequest, member: Membership, attachment_id: UUID) -> HttpResponse:
    attachment = access_attachment(member, attachment_id)
    services.delete_attachment(attachment=attachment, actor=member)
    return redirect(attachment.ticket)


@csp({"default-src": ["'none'"], "style-src": ["'unsafe-inline'"], "frame-ancestors": ["'none'"], "sandbox": True})
@page
def download(request: HttpRequest, member: Membership, attachment_id: UUID) -> HttpResponse:
    """Images and text open in the browser, and anything else is saved. Nothing runs."""
    attachment = access_attachment(member, attachment_id)
    is_saved = "download" in request.GET or not (attachment.is_image or attachment.is_text)
    headers = {
        "Content-Disposition": content_disposition_header(is_saved, attachment.name) or "attachment",
        "Cache-Control": "private, max-age=3600",
        "Cross-Origin-Resource-Policy": "same-origin",
    }
    content_type = attachment.media_type + "; charset=utf-8" * attachment.is_text
    return HttpResponse(bytes(attachment.content), content_type=content_type, headers=headers)
