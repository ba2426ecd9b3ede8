"""Masks secrets in text that is logged or sent out. They are found by pattern, name, location or value."""

import functools
import hmac
import logging
import re
import secrets
from collections import Counter
from collections.abc import Iterable, Iterator

from django.core.exceptions import ImproperlyConfigured

from quad.encryption import derive_key
from quad.security.detection.assignments import assigned_secrets
from quad.security.detection.formats import placed_secrets
from quad.security.detection.known import NO_SECRETS, KnownSecrets
from quad.security.detection.patterns import Span, key_fragments, known_shapes, without_public_blocks
from quad.security.detection.syntax import syntax_of
from quad.security.stored_secrets import stored_secrets

_PLACEHOLDER = re.compile(r"\[secret-[0-9a-f]{10}\]")
# Also what is left of one that a model has altered.
_TRACE_OF_PLACEHOLDER = re.compile(r"secret-[0-9a-f]{10}\b|(?<=\[)secret-[0-9a-f.…]+(?=\\?\])")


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
    return _merged(text, known_shapes(text))


def _stored_in(text: str) -> Iterator[Span]:
    for value in stored_secrets():
        start = text.find(value)
        while start >= 0:
            yield Span(start, start + len(value), "stored secret")
            start = text.find(value, start + len(value))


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


def _detected(text: str, path: str) -> list[Span]:
    fragments = key_fragments(without_public_blocks(text))
    return [*known_shapes(text), *fragments, *assigned_secrets(text, syntax_of(path)), *placed_secrets(text, path)]


def secret_values(text: str, path: str) -> list[str]:
    """The secrets in a file, once for each place where they stand."""
    return [text[start:end] for start, end, _ in _merged(text, _detected(text, path))]


def _to_hide(text: str, path: str = "", known: KnownSecrets = NO_SECRETS) -> list[Span]:
    return _merged(text, [*_detected(text, path), *_stored_in(text), *known.find(text)])


def _replaced(text: str, spans: Iterable[Span], start: int = 0) -> str:
    pieces = []
    for span in spans:
        if span.end > start:
            pieces += [text[start : span.start], _placeholder(text[span.start : span.end])]
            start = span.end
    return "".join([*pieces, text[start:]])


def _passes(text: str, path: str, known: KnownSecrets) -> Iterator[tuple[str, list[Span]]]:
    """Hiding one secret can uncover the start of another that it touched."""
    for _ in range(4):
        if not (spans := _to_hide(text, path, known)):
            break
        yield text, spans
        text = _replaced(text, spans)
    yield text, []


def mask(text: str, path: str = "", known: KnownSecrets = NO_SECRETS) -> str:
    """Replace each secret with a placeholder that is the same wherever that value appears. Lines keep their numbers.

    `path` names the file that the text is from. Mask a file whole and cut it afterwards: a cut can part a value from
    its name. The `known` values are masked even where nothing marks them as secrets.
    """
    *_, (masked, _) = _passes(text, path, known)
    return masked


def has_placeholder(text: str) -> bool:
    return _PLACEHOLDER.search(text) is not None


def adds_placeholder(old: str, new: str) -> bool:
    return not set(_TRACE_OF_PLACEHOLDER.findall(new)) <= set(_TRACE_OF_PLACEHOLDER.findall(old))


def loses_placeholder(old: str, new: str) -> bool:
    return not Counter(_PLACEHOLDER.findall(old)) <= Counter(_PLACEHOLDER.findall(new))


def restore(text: str, original: str, path: str = "", known: KnownSecrets = NO_SECRETS) -> str:
    """Put back the values that masking hid in the original, or in any excerpt of it. Other placeholders stay."""
    hidden: dict[str, str] = {}
    written = set(_PLACEHOLDER.findall(original))

    def put_back(masked: str) -> str:
        return _PLACEHOLDER.sub(lambda found: hidden.get(found[0], found[0]), masked)

    def ways_of_masking() -> Iterator[tuple[str, list[Span]]]:
        yield from _passes(original, path, NO_SECRETS)
        yield from _passes(mask(original, path), path, known)
        yield from _passes(original, path, known)
        yield original, list(key_fragments(original))
        for excerpt in (original, *original.splitlines()):  # As a log or a message would quote it.
            yield from _passes(excerpt, "", known)

    wanted = set(_PLACEHOLDER.findall(text)) - written
    for source, spans in ways_of_masking() if wanted else ():
        for start, end, _ in spans:
            hidden[_placeholder(source[start:end])] = put_back(source[start:end])
        if wanted <= hidden.keys():
            break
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
        for value in stored_secrets():  # A stored secret may have spaces in it.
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
