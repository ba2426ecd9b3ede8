from uuid import UUID

from csp.decorators import csp
from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header

from quad.models import Membership
from quad.web.pages import page
from tickets.selectors.access import access_attachment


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
