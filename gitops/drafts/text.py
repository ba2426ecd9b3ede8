"""A file as the editor sees it, and back. The editor's text has LF line ends, whatever the file has."""

from gitops.changes.diffs import find_hunks
from gitops.edits import DecodedText, EditRefused, decode_text
from gitops.edits.applying.document import Document, Splice
from quad.core.errors import InvalidInput

# Monaco would break a line at a stray CR, where git does not, so it is shown its picture instead.
CR_PICTURE = "\u240d"
_ENDING_NAMES = {"\n": "LF", "\r\n": "CRLF", "\r": "CR"}


def _shown_lines(document: Document) -> list[str]:
    return [line.replace("\r", CR_PICTURE) for line in document.lines]


def editor_text(decoded: DecodedText) -> str:
    document = Document.from_text("", decoded.text)
    return "\n".join(_shown_lines(document)) + "\n" * bool(document.lines and document.final_newline)


def describe_encoding(decoded: DecodedText) -> str:
    """Such as "UTF-8 with BOM · CRLF"."""
    endings = {_ENDING_NAMES[ending] for ending in Document.from_text("", decoded.text).endings} or {"LF"}
    return f"{decoded.encoding.upper()}{' with BOM' * bool(decoded.mark)} · {' and '.join(sorted(endings))}"


def encode_like(original: bytes, text: str) -> bytes:
    """The editor's text in the original's encoding. An untouched line keeps its end; a new one has its neighbour's."""
    decoded = decode_text(original) or DecodedText("")
    document, text = Document.from_text("", decoded.text), text.replace("\r\n", "\n")
    lines = text.removesuffix("\n").split("\n") if text else []
    has_stray_cr = any("\r" in line for line in document.lines)
    splices = []
    for hunk in find_hunks(_shown_lines(document), lines):
        for _, old, new in (span for span in hunk.spans if span.is_changed):
            written = tuple(lines[index].replace(CR_PICTURE, "\r") if has_stray_cr else lines[index] for index in new)
            endings = tuple(document.ending_near(min(old.start + index, old.stop - 1)) for index in range(len(new)))
            splices.append(Splice(old.start, old.stop, written, endings, old))
    result = document.spliced(splices)
    result.final_newline = text.endswith("\n")
    try:
        return decoded.encode(result.text)
    except EditRefused as refusal:
        raise InvalidInput(str(refusal), code="encoding") from None
