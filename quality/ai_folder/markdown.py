"""Reads and extends people's Markdown, keeping its encoding, its line endings and every word."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from markdown_it import MarkdownIt

from gitops.edits import EditRefused, decode_text
from quad.core.errors import InvalidInput
from quad.core.text import storable
from quad.security.masking import mask

BEGIN, END = "<!-- quad:begin -->", "<!-- quad:end -->"

# A block never spans another's beginning, so a lost end marker cannot make it swallow what a person wrote.
_BLOCK = re.compile(rf"{BEGIN}((?:(?!{BEGIN}).)*?){END}", re.DOTALL)
_CODE_OR_COMMENT = re.compile(r"(^```.*?^```|`[^`\n]+`)|<!--(?:(?!<!--).)*?-->", re.DOTALL | re.MULTILINE)
_parser = MarkdownIt("commonmark").disable("inline")


class Section(NamedTuple):
    """A heading and the lines up to the next one. What comes before the first has level 0."""

    level: int
    title: str
    line: int
    heading: str
    body: str


def text_of(files: Mapping[str, bytes], path: str) -> str:
    """With plain line endings. A missing or binary file has no text."""
    decoded = decode_text(files[path]) if path in files else None
    return re.sub(r"\r\n?", "\n", storable(decoded.text)) if decoded else ""


def is_blank(files: Mapping[str, bytes], path: str) -> bool:
    """Missing, or with nothing in it to lose."""
    decoded = decode_text(files.get(path, b""))
    return decoded is not None and not decoded.text.strip()


def without_comments(text: str) -> str:
    """Every other line stays where it is."""
    return _CODE_OR_COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)


def sections_of(text: str) -> Iterator[Section]:
    lines, tokens = text.split("\n"), _parser.parse(text)
    headings = [(0, "", 0, 0)] + [
        (int(token.tag[1]), tokens[index + 1].content, token.map[0], token.map[1])
        for index, token in enumerate(tokens)
        if token.type == "heading_open" and token.map and token.level == 0
    ]
    ends = [heading[2] for heading in headings[1:]] + [len(lines)]
    for (level, title, first, last), end in zip(headings, ends, strict=True):
        yield Section(level, title, first + 1, "\n".join(lines[first:last]), "\n".join(lines[last:end]))


def written_part(text: str) -> str:
    """Without comments, and without the headings that nobody has written under."""
    kept: list[Section] = []
    for section in reversed(list(sections_of(without_comments(text)))):
        if section.body.strip() or (kept and 0 < section.level < kept[-1].level):
            kept.append(section)
    joined = "\n".join(f"{section.heading}\n{section.body}" for section in reversed(kept))
    return re.sub(r"\n\s*\n", "\n\n", joined).strip()


def plain(text: str) -> str:
    """Outside text, such that it can start no section, comment or fence in a file, and gives away no secret."""
    text = re.sub(r"\r\n?", "\n", mask(storable(text))).replace("<!--", "&lt;!--")
    return re.sub(r"(?m)^( {0,3})(?=#|```|~~~|<|[=-]+ *$)", r"\1\\", text).strip()


def block_in(text: str) -> str | None:
    """The part that QUAD generates."""
    found = _BLOCK.search(text)
    return found[1].strip() if found else None


def without_block(text: str) -> str:
    return _BLOCK.sub(lambda found: "\n" * found[0].count("\n"), text)


def _put(files: Mapping[str, bytes], path: str, addition: str, *, replaces_block: bool) -> bytes:
    decoded = decode_text(files.get(path, b""))
    if decoded is None:
        raise InvalidInput(f"{path} is not a text file. Move it away, or save it as UTF-8.")
    old, newline = decoded.text, "\r\n" if "\r\n" in decoded.text else "\n"
    addition = addition.strip().replace("\n", newline)
    if replaces_block and (found := _BLOCK.search(old)):
        new = old[: found.start()] + addition + old[found.end() :]
    else:
        gap = next(newline * count for count in range(3) if not old or (old + newline * count).endswith(newline * 2))
        new = old + gap + addition + newline
    try:
        return decoded.encode(new)
    except EditRefused:
        raise InvalidInput(f"The encoding of {path} cannot hold the new text. Save the file as UTF-8.") from None


def appended(files: Mapping[str, bytes], path: str, addition: str) -> bytes:
    return _put(files, path, addition, replaces_block=False)


def with_block(files: Mapping[str, bytes], path: str, generated: str) -> bytes:
    """The file with its generated part replaced, or else added at the end."""
    inside = generated.strip().replace("<!-- quad:", "&lt;!-- quad:")
    return _put(files, path, f"{BEGIN}\n{inside}\n{END}", replaces_block=True)
