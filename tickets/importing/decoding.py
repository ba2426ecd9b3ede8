"""Turns a saved file into text, or says what the file is instead."""

import codecs
import re
import unicodedata

from django.conf import settings
from django.template.defaultfilters import filesizeformat

from quad.errors import InvalidInput, TooLarge

SAVE_AS_CSV = "Save it as “CSV UTF-8”, and import that."
_OTHER_FORMATS = {
    b"PK\x03\x04": "a workbook (.xlsx, .ods or .numbers) or a ZIP archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook (.xls)",
    b"%PDF-": "a PDF",
    b"\x1f\x8b": "a gzip archive",
}
# UTF-32's marks come first, because one of them begins like UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "UTF-32",
    codecs.BOM_UTF32_BE: "UTF-32",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16",
    codecs.BOM_UTF8: "UTF-8",
}
# Any bytes decode as Windows-1252. These are what Cyrillic, Greek, East Asian and Macintosh text then look like.
_NOT_WESTERN = re.compile(r"[^\x00-\x7f\xa0‘’“”«»…–—•]{4}|[a-z][ŽŠŸ]|[ƒˆ]")  # noqa: RUF001
_NOISE = re.compile(r"[\x00\ufeff]|\x1b\[[0-9;]*m|\x1a\Z")


def require_within_import_limit(size: int) -> None:
    if size > settings.MAX_IMPORT_BYTES:
        limit = filesizeformat(settings.MAX_IMPORT_BYTES).replace("\xa0", " ")
        raise TooLarge(f"The file is over the limit of {limit} (QUAD_MAX_IMPORT_BYTES). Export it in parts.")


def _encoding_of(content: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if content.startswith(mark):
            return encoding
    start = content[:400]
    for encoding, high_bytes, low_bytes in (
        ("UTF-16LE", start[1::2], start[::2]),
        ("UTF-16BE", start[::2], start[1::2]),
    ):
        if high_bytes.count(0) > len(start) / 4 > low_bytes.count(0):
            return encoding
    # A file with more sound UTF-8 characters than stray bytes is damaged UTF-8.
    text = content.decode(errors="replace")
    stray = text.count("\ufffd") - content.count("\ufffd".encode())
    sound = len(text) - len(text.encode("ascii", "ignore")) - stray
    return "UTF-8" if sound >= stray else "Windows-1252"


def _unreadable(text_before: str, cause: str) -> InvalidInput:
    line = len(re.findall(r"\r\n?|\n", text_before)) + 1
    return InvalidInput(f"Line {line} {cause}, so the file's encoding is unclear. {SAVE_AS_CSV}")


def decode(content: bytes) -> tuple[str, str]:
    """The text, with plain line ends and composed accents, and the name of its encoding."""
    require_within_import_limit(len(content))
    for signature, kind in _OTHER_FORMATS.items():
        if content.startswith(signature):
            raise InvalidInput(f"The file is {kind}, not CSV or TSV. {SAVE_AS_CSV}")
    encoding = _encoding_of(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        before = content[: error.start].decode(encoding, "replace")
        raise _unreadable(before, f"has a byte that is not {encoding}") from None
    if encoding == "Windows-1252" and (odd := _NOT_WESTERN.search(text)):
        raise _unreadable(text[: odd.start()], f"is not UTF-8, and as Windows-1252 it reads “{odd[0]}”")
    text = re.sub(r"\r+\n|\r", "\n", _NOISE.sub("", text))
    return unicodedata.normalize("NFC", text), encoding
