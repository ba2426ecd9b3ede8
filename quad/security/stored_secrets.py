"""Caches the values of stored secrets, so that they can be masked."""

import functools
import re
import threading
import time
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.models.signals import post_save
from django.dispatch import receiver

from quad.core.errors import QuadError
from quad.encryption import Secret, secret_fields

_FRESH_SECONDS = 5
_ORDINARY_WORD = re.compile(r".{0,7}|[A-Za-z_]{0,15}|not-needed|lm-studio")


@functools.lru_cache(maxsize=8192)
def _reveal(encrypted: str) -> str:
    try:
        return Secret(encrypted).reveal()
    except QuadError:
        return ""


class _StoredSecrets:
    def __init__(self) -> None:
        self._values: frozenset[str] = frozenset()
        self._expires_at = 0.0
        self._reading = threading.local()

    def expire(self) -> None:
        self._expires_at = 0.0

    def values(self) -> frozenset[str]:
        if time.monotonic() >= self._expires_at and not getattr(self._reading, "now", False):
            self._reading.now = True
            with suppress(Exception):  # Masking serves error reports too, so it goes on with what it last knew.
                self._read()
            self._reading.now = False
        return self._values

    def _read(self) -> None:
        # Only on a connection that is already open and sound: a log line must never wait for a database.
        session = connection.connection
        if session is None or session.info.transaction_status.name not in ("IDLE", "INTRANS"):
            return
        query = " UNION ".join(f'SELECT "{f.column}" FROM "{f.model._meta.db_table}"' for f in secret_fields())
        with session.transaction():  # A savepoint, so that a table not yet migrated cannot break the caller's work.
            rows = session.execute(query).fetchall()
        known = [
            settings.SECRET_KEY,
            *settings.SECRET_KEY_FALLBACKS,
            connection.settings_dict["PASSWORD"],
            settings.EMAIL_HOST_PASSWORD,
            *(_reveal(row[0]) for row in rows),
        ]
        lines = (line.strip() for value in known for line in value.splitlines() if not line.startswith("-----"))
        self._values = frozenset(line for line in lines if not _ORDINARY_WORD.fullmatch(line))
        self._expires_at = time.monotonic() + _FRESH_SECONDS


_stored = _StoredSecrets()


def stored_secrets() -> frozenset[str]:
    return _stored.values()


def reread_stored_secrets() -> None:
    """For text that must not miss a secret which another process stored a moment ago."""
    _stored.expire()


@receiver(post_save)
def _notice_new_secret(instance: Any, **_: Any) -> None:
    if any(isinstance(value, Secret) for value in vars(instance).values()):
        _stored.expire()
