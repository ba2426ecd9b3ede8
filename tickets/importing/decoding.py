"""Turns a saved file into text, or says what the file is instead."""

import re
import unicodedata

from charset_normalizer import from_bytes
from django.conf import settings
from django.template.defaultfilters import filesizeformat

from quad.core.errors import InvalidInput, TooLarge

SAVE_AS_CSV = "Save it as “CSV UTF-8”, and import that."
_OTHER_FORMATS = {
    b"PK\x03\x04": "a workbook (.xlsx, .ods or .numbers) or a ZIP archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook (.xls)",
    b"%PDF-": "a PDF",
    b"\x1f\x8b": "a gzip archive",
}
_ENCODINGS = {
    "utf_8": "UTF-8",
    "utf_16": "UTF-16",
    "utf_16_le": "UTF-16LE",
    "utf_16_be": "UTF-16BE",
    "utf_32": "UTF-32",
    "cp1252": "Windows-1252",
}
# What Cyrillic, Greek, East Asian and Macintosh text, and damaged UTF-8, look like in Windows-1252.
_NOT_WESTERN = re.compile(r"[^\x00-\x7f\xa0‘’“”«»…–—•]{4}|[a-z][ŽŠŸ]|[ƒˆ]|[ÂÃ][\x80-\xbf]|â€")  # noqa: RUF001
_NOISE = re.compile(r"[\x00\ufeff]|\x1b\[[0-9;]*m|\x1a\Z")


def require_within_import_limit(size: int) -> None:
    if size > settings.MAX_IMPORT_BYTES:
        limit = filesizeformat(settings.MAX_IMPORT_BYTES).replace("\xa0", " ")
        raise TooLarge(f"The file is over the limit of {limit} (QUAD_MAX_IMPORT_BYTES). Export it in parts.")


def _unreadable(text_before: str, cause: str) -> InvalidInput:
    line = len(re.findall(r"\r\n?|\n", text_before)) + 1
    return InvalidInput(f"Line {line} {cause}, so the file's encoding is unclear. {SAVE_AS_CSV}")


def decode(content: bytes) -> tuple[str, str]:
    """The text, with plain line ends and composed accents, and the name of its encoding."""
    require_within_import_limit(len(content))
    for signature, kind in _OTHER_FORMATS.items():
        if content.startswith(signature):
            raise InvalidInput(f"The file is {kind}, not CSV or TSV. {SAVE_AS_CSV}")
    # Nearly any bytes make Chinese in UTF-16, but only a file that is in it has NUL beside each separator.
    possible = [name for name in _ENCODINGS if b"\0" in content or name in ("utf_8", "cp1252")]
    best = from_bytes(content, cp_isolation=possible, threshold=1).best()
    if best is None:
        raise InvalidInput(f"The file is not in UTF-8, UTF-16 or Windows-1252, or is damaged. {SAVE_AS_CSV}")
    text, encoding = str(best), _ENCODINGS[best.encoding]
    if encoding == "Windows-1252" and (odd := _NOT_WESTERN.search(text)):
        raise _unreadable(text[: odd.start()], f"is not UTF-8, and as Windows-1252 it reads “{odd[0]}”")
    text = re.sub(r"\r+\n|\r", "\n", _NOISE.sub("", text))
    return unicodedata.normalize("NFC", text), encoding
