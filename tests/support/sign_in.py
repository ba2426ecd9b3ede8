"""Signing in as a person does, with a password and an authenticator app."""

import base64
import re
import time
from contextlib import contextmanager
from unittest import mock

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from django.test import Client

from tests.support.factories import PASSWORD


class Phone:
    """An authenticator app that owes nothing to the library which checks its codes."""

    def __init__(self, key):
        self.key = key.replace(" ", "")
        self._totp = TOTP(base64.b32decode(self.key), 6, SHA1(), 30)

    def code(self, steps_ahead=0):
        return self._totp.generate(time.time() + 30 * steps_ahead).decode()


def browser_client():
    return Client(headers={"Accept": "text/html"})


def with_password(member, password=PASSWORD):
    client = browser_client()
    assert client.post("/sign-in", {"username": member.user.email, "password": password}).status_code == 302
    return client


def set_up_second_factor(client):
    """Return the phone, whose present code is now used, and the recovery codes."""
    phone = Phone(re.search(r'id="secret"[^>]*>([^<]+)', client.get("/accounts/two-factor").text)[1])
    phone.first_code = phone.code()
    shown = client.post("/accounts/two-factor", {"code": phone.first_code}, follow=True)
    return phone, shown.context["codes"].split()


def is_signed_in(client):
    return "_auth_user_id" in client.session


@contextmanager
def later(seconds):
    with mock.patch("time.time", return_value=time.time() + seconds):
        yield
