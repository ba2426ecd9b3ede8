from django.conf import settings
from django.http import HttpRequest


def absolute_url(path: str, request: HttpRequest | None = None) -> str:
    """For links that are read outside QUAD: invitations, pull requests and the terminal."""
    if settings.PUBLIC_URL:
        return settings.PUBLIC_URL + path
    if request:
        return request.build_absolute_uri(path)
    last_used = settings.HOME.address_file
    return (last_used.read_text() if last_used.exists() else "http://127.0.0.1:8000") + path
