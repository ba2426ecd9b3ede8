"""A committed `.env` is never sent, yet many projects cannot start without it. Runs get a copy with no secret in it."""

import functools
import io
import re
from collections.abc import Iterator

from dotenv import dotenv_values

from gitops.git.trees import Tree
from quad.security.masking import mask, secret_values

PLACEHOLDER = "placeholder-for-a-withheld-value"
MAX_SEARCHED_FILE_BYTES = 256 * 1024
_SECRET_NAME = re.compile(r"SECRET|PASS|PWD|KEY|TOKEN|SALT|PIN\b", re.IGNORECASE)
_REFERENCE = re.compile(r"\$\{\w+}")
# An address of this machine, whose password, if any, is another variable's.
_LOCAL_ADDRESS = re.compile(r"([\w+]+)://(?:(\w+)(?::\$\{\w+})?@)?(?:localhost|127\.0\.0\.1)(?::\d{2,5})?(?:/(\w*))?")


def _parts(value: str) -> list[str]:
    if address := _LOCAL_ADDRESS.fullmatch(value):
        return list(filter(None, address.groups()))
    return list(filter(None, _REFERENCE.split(value)))


def placeholder_for(value: str) -> str:
    """Of the same kind, so that settings which are validated still load."""
    if address := re.match(r"(https?|postgres(?:ql)?|mysql|redis|amqp|mongodb|smtp)[\w+]*://", value):
        return f"{address[1]}://localhost/placeholder"
    return "placeholder@example.com" if re.fullmatch(r"[\w.+-]+@[\w-]+\.[\w.]+", value) else PLACEHOLDER


def is_suspect(name: str, value: str) -> bool:
    return bool(_SECRET_NAME.search(name)) or bool(secret_values(f"{name}={value}", ""))


def found_in(tree: Tree, parts: set[str]) -> Iterator[str]:
    missing = set(parts)
    for _, content in tree.read_many(path for path in tree if tree.entries[path].size <= MAX_SEARCHED_FILE_BYTES):
        yield from (found := {part for part in missing if part.encode() in content})
        if not (missing := missing - found):
            return


@functools.lru_cache(maxsize=32)
def without_secrets(content: bytes, visible: Tree) -> bytes:
    """A value stays only if it does not look like a secret, and the files that runs do get hold it anyway."""
    stream = io.StringIO(content.decode("utf-8-sig", errors="replace"))
    values = {name: value or "" for name, value in dotenv_values(stream=stream, interpolate=False).items()}
    public = set(found_in(visible, {part for value in values.values() for part in _parts(value)}))

    def kept(name: str, value: str) -> str:
        if re.fullmatch(r"\d{2,5}", value) and name.upper().endswith("PORT"):
            return value
        is_harmless = (
            not value or _LOCAL_ADDRESS.fullmatch(value) or not (is_suspect(name, value) or mask(value) != value)
        )
        if not (is_harmless and public.issuperset(_parts(value))) or re.search(r'["\\\n]', value):
            return placeholder_for(value)
        return f'"{value}"' if re.search(r"[\s#']", value) else value

    lines = (f"{name}={kept(name, value)}\n" for name, value in values.items() if re.fullmatch(r"[A-Za-z_]\w*", name))
    return "".join(lines).encode()
