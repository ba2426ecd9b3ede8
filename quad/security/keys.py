"""Ties a database to the key that its secrets are encrypted with, and moves it to a new one."""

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
        "good, run `quad rotate_key --lost`, then enter the provider keys and forge tokens again."
    )


def require_right_key() -> None:
    if not has_right_key():
        raise Conflict(f"This database was set up with another key. {wrong_key_remedy()}", code="wrong_key_file")


@transaction.atomic
def reencrypt_secrets(*, clear_unreadable: bool = False) -> tuple[int, list[str]]:
    """Move every stored secret to the newest key. Return how many were moved, and the names of those cleared."""
    moved, cleared = 0, []
    for field in secret_fields():
        rows = field.model._base_manager
        for row in rows.exclude(**{field.name: Secret()}).select_for_update(no_key=True):
            try:
                secret = Secret.of(getattr(row, field.name).reveal())
                moved += 1
            except Conflict:
                name = f"the {field.verbose_name} of the {row._meta.verbose_name} {row}"
                if not clear_unreadable:
                    raise Conflict(f"No key here opens {name}. Enter it again, or clear it with --lost.") from None
                secret = Secret()
                cleared.append(name)
            rows.filter(pk=row.pk).update(**{field.name: secret})
    KeyCheck.objects.update_or_create(pk=1, defaults={"fingerprint": _fingerprints()[0]})
    return moved, cleared
