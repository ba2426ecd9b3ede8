"""Ties a database to the key that its secrets are encrypted with, and moves it to a new one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.conf import settings
from django.db import models, transaction

from quad.core.errors import Conflict
from quad.encryption import Secret, derived_keys, secret_fields


class KeyCheck(models.Model):
    """One row, which shows a wrong key at start-up instead of in the middle of someone's job."""

    fingerprint = models.CharField(max_length=64)

    def __str__(self) -> str:
        return self.fingerprint[:12]


def _fingerprints() -> list[str]:
    return [key.hex() for key in derived_keys("key check")]


def has_right_key() -> bool:
    check, _ = KeyCheck.objects.get_or_create(pk=1, defaults={"fingerprint": _fingerprints()[0]})
    return check.fingerprint in _fingerprints()


def wrong_key_remedy() -> str:
    return (
        f"Copy the right key to {settings.HOME.key_file}, from the first machine or from a backup. If it is lost for "
        "good, run `quad rotate_key --lost`, then enter the provider keys and Git host tokens again."
    )


def require_right_key() -> None:
    if not has_right_key():
        raise Conflict(f"This database was set up with another key. {wrong_key_remedy()}", code="wrong_key_file")


@dataclass(frozen=True)
class EncryptedValue:
    name: str
    secret: Secret
    store: Callable[[Secret], object]  # Given an empty secret, it clears the value.


Holder = Callable[[], Iterator[EncryptedValue]]
_HOLDERS: list[Holder] = []


def holds_secrets(holder: Holder) -> Holder:
    """For secrets in another package's tables, which have no `SecretField`. The holder locks the rows that it gives."""
    _HOLDERS.append(holder)
    return holder


@holds_secrets
def _in_secret_fields() -> Iterator[EncryptedValue]:
    for field in secret_fields():
        rows = field.model._base_manager
        for row in rows.exclude(**{field.name: Secret()}).select_for_update(no_key=True):
            name = f"the {field.verbose_name} of the {row._meta.verbose_name} {row}"
            yield EncryptedValue(name, getattr(row, field.name), partial(_store, rows.filter(pk=row.pk), field.name))


def _store(row: models.QuerySet[Any], field: str, secret: Secret) -> None:
    row.update(**{field: secret})


@transaction.atomic
def reencrypt_secrets(*, clear_unreadable: bool = False) -> tuple[int, list[str]]:
    """Move every stored secret to the newest key. Return how many were moved, and the names of those cleared."""
    moved, cleared = 0, []
    for value in (value for holder in _HOLDERS for value in holder()):
        try:
            secret = Secret.of(value.secret.reveal())
            moved += 1
        except Conflict:
            if not clear_unreadable:
                raise Conflict(f"No key here opens {value.name}. Enter it again, or clear it with --lost.") from None
            secret = Secret()
            cleared.append(value.name)
        value.store(secret)
    KeyCheck.objects.update_or_create(pk=1, defaults={"fingerprint": _fingerprints()[0]})
    return moved, cleared
