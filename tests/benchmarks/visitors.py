"""People who use a whole QUAD's pages, by the requests that their browsers would make."""

import re
import ssl
import time

import httpx
from django.conf import settings

FIRST_WORD = "Heliotrope"
CHAT_REPLY = f"{FIRST_WORD} is the first word of this answer."
_NO_TLS = ssl.SSLContext(
    ssl.PROTOCOL_TLS_CLIENT
)  # Or each client would spend the server's cores on loading certificates.
_SIGN_IN = """
from django.test import Client
from quad.models import User
for user in User.objects.order_by("pk"):
    client = Client()
    client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
    print(*(f"{name}={cookie.value}" for name, cookie in client.cookies.items()))
"""


def sign_in(instance):
    """A session cookie for each person."""
    return instance.output("shell", "--no-imports", "-c", _SIGN_IN).splitlines()


def client_for(instance, cookie, token=""):
    csrf = "x" * 32
    headers = {"Cookie": f"{cookie}; {settings.CSRF_COOKIE_NAME}={csrf}", "X-CSRFToken": csrf}
    headers |= {"Authorization": f"Bearer {token}"} if token else {}
    return httpx.Client(base_url=instance.url, headers=headers, timeout=600, trust_env=False, verify=_NO_TLS)


def first_word(client, repository, message):
    """Seconds from Send to the first word of a chat reply."""
    started, took = time.monotonic(), None
    sent = client.post(f"/o/acme/chat/on/{repository}", data={"message": message}, headers={"HX-Request": "true"})
    if events := re.search(r'data-events="([^"]+)"', sent.raise_for_status().text):
        with client.stream("GET", events[1]) as stream:
            for line in stream.iter_lines():
                took = took or (time.monotonic() - started if FIRST_WORD in line else None)
    assert took or FIRST_WORD in sent.text
    return took or time.monotonic() - started
