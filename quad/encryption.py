"""Secrets that QUAD must replay, such as provider keys, are stored encrypted with the instance's key."""

import base64
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.apps import apps
from django.conf import settings
from django.db import models
from django.utils.crypto import salted_hmac

from quad.core.errors import Conflict

# Django's class can be subscripted only once the settings have patched it, and `quad workspace` starts without them.
if TYPE_CHECKING:
    _Field = models.Field["Secret", "Secret"]
else:
    _Field = models.Field


def derived_keys(purpose: str) -> list[bytes]:
    """From the key in use, then from each earlier one."""
    keys = (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)
    # The salt is part of what is stored: another one would make every secret unreadable.
    return [salted_hmac("quad.keys", purpose, key, algorithm="sha256").digest() for key in keys]


def derive_key(purpose: str) -> bytes:
    return derived_keys(purpose)[0]


def _cipher() -> MultiFernet:
    return MultiFernet(Fernet(base64.urlsafe_b64encode(key)) for key in derived_keys("stored secrets"))


class Secret:
    """Holds only the encrypted form, so that a template, a log line or a traceback cannot show the value."""

    def __init__(self, encrypted: str = "") -> None:
        self.encrypted = encrypted

    @classmethod
    def of(cls, value: str) -> "Secret":
        return cls(_cipher().encrypt(value.encode()).decode() if value else "")

    def reveal(self) -> str:
        try:
            return _cipher().decrypt(self.encrypted).decode() if self else ""
        except InvalidToken:
            raise Conflict(
                "A stored secret was encrypted with another key file. Restore that file, or enter the secret again.",
                code="wrong_key_file",
            ) from None

    reveal.do_not_call_in_templates = True  # type: ignore[attr-defined]

    def __bool__(self) -> bool:
        return bool(self.encrypted)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Secret) and other.encrypted == self.encrypted

    def __hash__(self) -> int:
        return hash(self.encrypted)

    def __repr__(self) -> str:
        return "(hidden)" if self else "(none)"


class SecretField(_Field):
    """Takes and gives a `Secret`. It is left out of forms, which ask for a new value and never show the old one."""

    def __init__(self, *args: Any, **options: Any) -> None:
        options.update(default=Secret, blank=True, editable=False)
        super().__init__(*args, **options)

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str, *_: Any) -> Secret:
        return Secret(value)

    def to_python(self, value: Secret | str) -> Secret:
        return value if isinstance(value, Secret) else Secret(value)

    def get_prep_value(self, value: Secret) -> str:
        return value.encrypted

    def value_to_string(self, obj: models.Model) -> str:
        return self.get_prep_value(self.value_from_object(obj))


def secret_fields() -> Iterator[SecretField]:
    for model in apps.get_models():
        yield from (field for field in model._meta.fields if isinstance(field, SecretField))
