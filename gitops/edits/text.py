"""Bytes to text and back, with nothing lost on the way."""

import codecs
import re
from dataclasses import dataclass

from gitops.edits.errors import EditRefused

# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_WIDE_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_DECLARATION = re.compile(
    rb"""\A(?:[^\n]*\n)?[ \t]*(?:\#|//|/\*|--|;|%)[^\n]*?coding[:=][ \t]*([\w.-]+)
    | \A<\?xml[^>]*?encoding=["']([\w.-]+)
    | \A@charset[ ]"([\w.-]+)
    | <meta[^<>]*?charset=["']?([\w.-]+)""",
    re.VERBOSE | re.IGNORECASE,
)
_LEGACY_CODECS = ("ascii", "big5", "cp", "euc", "gb", "iso8859", "koi8", "mac-", "shift_jis", "tis")
_CONTROL_BYTES = re.compile(rb"[\x01-\x08\x0e-\x19\x1c-\x1f]")
_KANA = re.compile("[\u3041-\u30fa]{2}")
_LF_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_CR_LINE = re.compile(r"[^\r]*\r|[^\r]+")


@dataclass(frozen=True)
class DecodedText:
    text: str
    encoding: str = "utf-8"
    mark: bytes = b""
    guessed: bool = False

    def encode(self, text: str) -> bytes:
        """`text` in this file's encoding, after its byte-order mark. Raises EditRefused if it cannot be written."""
        if self.guessed:
            refuse_unknown_letters(text, known=self.text)
        try:
            return self.mark + text.encode(self.encoding)
        except UnicodeEncodeError as error:
            raise EditRefused(
                f"The file's encoding, {self.encoding}, has no {text[error.start]!r}. Use an escape sequence."
            ) from None


def decode_text(data: bytes) -> DecodedText | None:
    """The file as text that encodes back to the same bytes, or None if it is binary."""
    for mark, encoding in _WIDE_MARKS.items():
        if data.startswith(mark):
            text = _decode_exactly(data.removeprefix(mark), encoding)
            return None if text is None or "\0" in text else DecodedText(text, encoding, mark)
    if b"\0" in data:
        return None

    mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    body = data.removeprefix(mark)
    declared = [] if mark else _declared_encodings(body)
    # Other encodings rarely form valid UTF-8 by chance, while declarations often outlive a conversion.
    for encoding in [*declared, "utf-8"] if body.isascii() else ["utf-8", *declared]:
        if (text := _decode_exactly(body, encoding)) is not None:
            return DecodedText(text, encoding, mark)
    return _guess(body, mark)


def split_lines(text: str) -> list[str]:
    """Lines with their ends, numbered as git does. A lone CR ends a line only in a text that has no LF."""
    return (_LF_LINE if "\n" in text else _CR_LINE).findall(text)


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def refuse_unknown_letters(text: str, *, known: str) -> None:
    if unknown := [char for char in set(text) - set(known) if not char.isascii()]:
        raise EditRefused(
            f"The file is not UTF-8 and declares no encoding, so {min(unknown)!r} cannot be written safely. "
            "Use ASCII or an escape sequence."
        )


def _declared_encodings(body: bytes) -> list[str]:
    found = _DECLARATION.search(body[:1024])
    if not found:
        return []
    try:
        name = codecs.lookup(b"".join(found.groups(b"")).decode()).name
    except LookupError:
        return []
    return [name] if name.startswith(_LEGACY_CODECS) and _decode_exactly(b"a\n", name) == "a\n" else []


def _guess(body: bytes, mark: bytes) -> DecodedText | None:
    if len(_CONTROL_BYTES.findall(body)) * 50 > len(body):
        return None
    if (text := _decode_exactly(body, "cp932")) and _KANA.search(text):
        return DecodedText(text, "cp932", mark, guessed=True)
    if text := _decode_exactly(body, "cp1252"):
        return DecodedText(text, "cp1252", mark, guessed=True)
    return DecodedText(body.decode("latin-1"), "latin-1", mark, guessed=True)


def _decode_exactly(data: bytes, encoding: str) -> str | None:
    try:
        text = data.decode(encoding)
        return text if text.encode(encoding) == data else None
    except UnicodeError:
        return None
