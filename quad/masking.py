"""Hides secrets in text that is logged or leaves QUAD: those of a known shape, and those that QUAD stores."""

import functools
import hmac
import logging
import re
import secrets
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import connection
from django.db.models.signals import post_save
from django.dispatch import receiver
from psycopg.pq import TransactionStatus

from quad.encryption import Secret, derive_key, secret_fields
from quad.errors import QuadError


class Span(NamedTuple):
    start: int
    end: int
    kind: str


_PLACEHOLDER = re.compile(r"\[secret-[0-9a-f]{10}\]")

# --- Known shapes

# Each begins with a literal, which keeps the search fast. Group 1, where there is one, is the secret.
_SHAPES = [
    (kind, re.compile(pattern, re.ASCII))
    for kind, pattern in [
        (
            "API key",
            r"sk-(?:(?:ant|proj|or|svcacct|admin)-[\w-]{16,}|(?:[a-z]+-)?(?=[A-Za-z]*\d)[A-Za-z0-9]{20}[\w-]*)",
        ),
        ("AWS access key", r"A[KS]IA[0-9A-Z]{16}\b"),
        ("AWS secret key", r"_(?i:secret_access_key)[\"']?[ \t]*[:=][ \t]*[\"']?([A-Za-z0-9+/]{40})(?![A-Za-z0-9+/])"),
        ("Azure storage key", r"AccountKey=([A-Za-z0-9+/]{60,}=*)"),
        ("GitHub token", r"gh[pousr]_[A-Za-z0-9]{20,}"),
        ("GitHub token", r"github_pat_\w{22,}"),
        ("GitLab token", r"gl(?:pat|dt|rt|ptt)-[\w-]{20,}"),
        ("Google API key", r"AIza[\w-]{30,}"),
        ("Google OAuth secret", r"GOCSPX-[\w-]{20,}"),
        ("Hugging Face token", r"hf_[A-Za-z0-9]{30,}"),
        ("JSON web token", r"eyJ[\w-]{8,1000}+\.eyJ[\w-]{8,}+\.[\w-]{16,}"),
        ("npm token", r"npm_[A-Za-z0-9]{36,}"),
        ("PyPI token", r"pypi-AgE[\w-]{40,}"),
        ("SendGrid key", r"SG\.[\w-]{22}\.[\w-]{43}"),
        ("Slack token", r"x(?:ox[abeprs]|app)-\d[A-Za-z0-9-]{10,}"),
        ("Slack webhook", r"hooks\.slack\.com/services/(T\w+/B\w+/\w{16,})"),
        ("Stripe key", r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}"),
        ("Stripe key", r"whsec_[A-Za-z0-9+/]{24,}=*"),
        ("token in a URL", r"://(?=[A-Za-z_-]*\d)([\w-]{32,200})(?=@|:x-oauth-basic@)"),
        ("bearer token", r"Bearer (?=[A-Za-z_.~+/-]*\d)([\w.~+/-]{20,}=*)"),
        ("password in a header", r"[Aa]uthorization[\"']?: ?[\"']?Basic ([A-Za-z0-9+/]{12,}=*)"),
    ]
]
# A token may follow an escape such as \n, %3D or a terminal colour, but is not the end of a longer word.
_STARTS_A_WORD = re.compile(r"(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=[\[;]\dm)|(?<=[\[;]\d\dm)|(?=[_:])")
_PASSWORD_IN_URL = re.compile(r"://[^\s/:\"'<>]{0,200}:([^\s/\"'<>]{1,500})@")
_STANDS_FOR_A_PASSWORD = re.compile(r"(?i).*(?:[{}]|%s|%\().*|\$\w+|pass(?:word|wd)?|pwd|[x*.]+|\[secret\]")

_KEY_BEGINS = re.compile(r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
# What may lie between two lines of a key: escapes, headers, quotes, and a listing's paths and line numbers.
_KEY_GAP = (
    r"(?:\\+[nrt]|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*|[\w./-]{1,200}[:-]\d+[:-]"
    r"|\d{1,7}(?![A-Za-z0-9+/=])|[bru](?=[\"'])|\+(?![A-Za-z0-9+/])|[^A-Za-z0-9+/]){0,300}+"
)
_KEY_LINE = re.compile(_KEY_GAP + r"(?<!-----)([A-Za-z0-9+/]++={0,2})")
_KEY_ENDS = re.compile(_KEY_GAP + r"(?<=-----)END [A-Z0-9 ]{0,30}PRIVATE KEY")
_SHORTEST_FULL_LINE = 20

# An excerpt may hold a key's middle or end without its first line. PEM and OpenSSH wrap at 64 and 70 characters.
_MARGIN = (
    r"(?:^|\\n)(?:[\w./-]{1,200}[:-]\d+[:-]|[ \t]*+\d{1,7}(?=[ \t|:]))?(?:[ \t|:>#*\"'`-]|\+(?= )|[bru](?=[\"']))*+"
)
_LINE_ENDS = r"(?=\\[nr]|[ \t\r\"'`+,;\\]*$)"
_WRAPPED_LINE = re.compile(
    rf"(?m){_MARGIN}(\+?[A-Za-z0-9+/]{{62}}(?:[A-Za-z0-9+/]{{6}})?[A-Za-z0-9+/=]{{2}}){_LINE_ENDS}"
)
_ANY_LINE = re.compile(rf"(?m){_MARGIN}([A-Za-z0-9+/]{{2,77}}={{0,2}}){_LINE_ENDS}")
_KEY_END_MARK = re.compile(r"-----END [A-Z0-9 ]{0,30}PRIVATE KEY")
_PUBLIC_BLOCK = re.compile(r"-----BEGIN (?:CERTIFICATE|(?:RSA )?PUBLIC KEY)-----[^-]*")


def _key_line(line: re.Match[str]) -> Span:
    """Every line of a key has an even length, so an odd one that starts with a plus is from a diff."""
    start, end = line.span(1)
    return Span(start + (line[1].startswith("+") and len(line[1]) % 2), end, "private key")


def _key_lines(text: str, position: int) -> Iterator[Span]:
    """Each line is a secret of its own, so that the lines keep their numbers and any excerpt masks alike."""
    while line := _KEY_LINE.match(text, position):
        body, position = line[1], line.end()
        is_full = len(body) >= _SHORTEST_FULL_LINE and not (body.isalpha() and len(body) < 64)
        if not (is_full or _is_padded_line(text, line) or _KEY_ENDS.match(text, position)):
            return
        yield _key_line(line)


def _is_padded_line(text: str, line: re.Match[str]) -> bool:
    return line[1].endswith("=") and re.compile(f"(?m){_LINE_ENDS}").match(text, line.end()) is not None


def _looks_random(run: str) -> bool:
    """Two fifths of base64 is lower case. A hexadecimal digest has one case only, and a long name is mostly lower."""
    return run != run.lower() and 0 < sum(map(str.islower, run)) < 0.7 * len(run)


def _key_fragments(text: str) -> Iterator[Span]:
    for line in _WRAPPED_LINE.finditer(text):
        if _looks_random(line[1]):
            yield _key_line(line)
            if (last := _KEY_LINE.match(text, line.end())) and _is_padded_line(text, last):
                yield _key_line(last)
    for mark in _KEY_END_MARK.finditer(text):
        for line in _ANY_LINE.finditer(text, max(0, mark.start() - 500), mark.start()):
            if _KEY_ENDS.match(text, line.end()) and not (line[1].isalpha() and line[1].islower()):
                yield _key_line(line)


def _shapes(text: str) -> Iterator[Span]:
    for kind, pattern in _SHAPES:
        position = 0
        while match := pattern.search(text, position):
            position = match.end()
            if _STARTS_A_WORD.match(text, match.start()):
                yield Span(*match.span(pattern.groups), kind)
    for match in _PASSWORD_IN_URL.finditer(text):
        if not _STANDS_FOR_A_PASSWORD.fullmatch(match[1]):
            yield Span(*match.span(1), "password in a URL")
    for match in _KEY_BEGINS.finditer(text):
        yield from _key_lines(text, match.end())


def _merged(text: str, spans: Iterable[Span]) -> list[Span]:
    """In order, with none that overlaps another, and none inside a placeholder."""
    merged: list[Span] = []
    for span in sorted(spans):
        if merged and span.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(span.end, merged[-1].end))
        elif not _is_within_placeholder(text, span):
            merged.append(span)
    return merged


def _is_within_placeholder(text: str, span: Span) -> bool:
    found = _PLACEHOLDER.match(text, max(0, text.rfind("[", max(0, span.start - 20), span.start + 1)))
    return found is not None and found.start() <= span.start and span.end <= found.end()


def find_secrets(text: str) -> list[Span]:
    """Where the text holds a secret of a known shape. This needs no database."""
    return _merged(text, _shapes(text))


# --- Stored secrets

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
        if session is None or session.info.transaction_status not in (
            TransactionStatus.IDLE,
            TransactionStatus.INTRANS,
        ):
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


def reread_stored_secrets() -> None:
    """For text that must not miss a secret which another process stored a moment ago."""
    _stored.expire()


@receiver(post_save)
def _notice_new_secret(instance: Any, **_: Any) -> None:
    if any(isinstance(value, Secret) for value in vars(instance).values()):
        _stored.expire()


def _stored_in(text: str) -> Iterator[Span]:
    for value in _stored.values():
        start = text.find(value)
        while start >= 0:
            yield Span(start, start + len(value), "stored secret")
            start = text.find(value, start + len(value))


# --- Masking


@functools.cache
def _placeholder_key() -> bytes:
    try:
        return derive_key("placeholders")
    except ImproperlyConfigured:
        return secrets.token_bytes()


def _placeholder(value: str) -> str:
    """Keyed, so that whoever reads a placeholder cannot test guesses against it."""
    digest = hmac.digest(_placeholder_key(), value.encode(errors="surrogatepass"), "sha256")
    return f"[secret-{digest.hex()[:10]}]"


def _to_hide(text: str) -> list[Span]:
    fragments = _key_fragments(_PUBLIC_BLOCK.sub(lambda block: "." * len(block[0]), text))
    return _merged(text, [*_shapes(text), *fragments, *_stored_in(text)])


def _replaced(text: str, spans: Iterable[Span], start: int = 0) -> str:
    pieces = []
    for span in spans:
        if span.end > start:
            pieces += [text[start : span.start], _placeholder(text[span.start : span.end])]
            start = span.end
    return "".join([*pieces, text[start:]])


def _passes(text: str) -> Iterator[tuple[str, list[Span]]]:
    """Hiding one secret can uncover the start of another that it touched."""
    for _ in range(4):
        if not (spans := _to_hide(text)):
            break
        yield text, spans
        text = _replaced(text, spans)
    yield text, []


def mask(text: str) -> str:
    """Replace each secret with a placeholder that is the same wherever that value appears."""
    *_, (masked, _) = _passes(text)
    return masked


def has_placeholder(text: str) -> bool:
    return _PLACEHOLDER.search(text) is not None


def restore(text: str, original: str) -> str:
    """Put back the values that masking hid in the original, or in any excerpt of it. Other placeholders stay."""
    if not has_placeholder(text):
        return text
    hidden: dict[str, str] = {}

    def put_back(masked: str) -> str:
        return _PLACEHOLDER.sub(lambda found: hidden.get(found[0], found[0]), masked)

    for source, spans in [(original, list(_key_fragments(original))), *_passes(original)]:
        for start, end, _ in spans:
            hidden[_placeholder(source[start:end])] = put_back(source[start:end])
    return put_back(text)


class StreamMasker:
    """Masks text that arrives in pieces, holding back whatever could still turn out to be a secret."""

    # Enough of what was already passed on to tell that a private key is under way.
    _CONTEXT = 8192
    _UP_TO_LAST_BREAK = re.compile(r"(?s).*[\s\u3000-\U0010ffff]")

    def __init__(self) -> None:
        self._passed = ""
        self._held = ""

    def feed(self, piece: str) -> str:
        self._held += piece
        whole_words = self._UP_TO_LAST_BREAK.match(self._held)
        end = whole_words.end() if whole_words else 0
        for value in _stored.values():  # A stored secret may have spaces in it.
            for start in range(max(0, end - len(value) + 1), end) if self._UP_TO_LAST_BREAK.match(value) else ():
                if value.startswith(self._held[start:end]):
                    end = start
                    break
        return self._release(end)

    def finish(self) -> str:
        return self._release(len(self._held))

    def _release(self, end: int) -> str:
        if not end:
            return ""
        text = self._passed + self._held[:end]
        masked = _replaced(text, _to_hide(text), len(self._passed))
        self._passed, self._held = text[-self._CONTEXT :], self._held[end:]
        return masked


class MaskingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return mask(super().format(record))
