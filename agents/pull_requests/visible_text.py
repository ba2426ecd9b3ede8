"""Reduces a forge's Markdown to what a person sees of it, so that nobody can instruct the model unseen.

The text is rendered as a forge would render it, and read back. That leaves out comments, link definitions, titles,
alternative text and attributes alike, with no list of tricks to keep up to date.
"""

import re
import unicodedata
from html.parser import HTMLParser
from urllib.parse import unquote

import nh3
from markdown_it import MarkdownIt

from quad.core.markdown import fenced

# Without emphasis, __init__.py stays as it was typed.
_markdown = MarkdownIt("commonmark", {"html": True}).enable("table").disable("emphasis")
_cleaner = nh3.Cleaner(
    attributes={"*": {"hidden", "style"}, "code": {"class"}, "img": {"src"}},
    clean_content_tags={"script", "style", "template", "noscript", "iframe", "object", "video", "audio", "svg"},
)

_BLOCKS = {"p", "div", "ul", "ol", "li", "tr", "blockquote", "summary", "hr", "h1", "h2", "h3", "h4", "h5", "h6"}
_VOID = {"area", "br", "col", "hr", "img", "wbr"}
_OPENINGS = {"li": "- ", "blockquote": "> ", "td": "| ", "th": "| ", "code": "`"}
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|(opacity|font-size)\s*:\s*0(?![.\d])", re.I)
_PHANTOM = re.compile(r"\\[hv]?phantom\s*\{[^}]*\}")
_BLANKS = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u3164\ufe00-\ufe0f\uffa0\U000e0000-\U000e0fff]")


def _is_invisible(character: str) -> bool:
    is_control = unicodedata.category(character) in ("Cf", "Cc") and character not in "\n\t"
    return is_control or bool(_BLANKS.match(character))


def without_invisibles(text: str) -> str:
    return text.translate({ord(character): None for character in set(text) if _is_invisible(character)})


def with_invisibles_named(text: str) -> str:
    """For code, where an invisible character is something for a reviewer to notice."""
    return text.translate({ord(one): f"<U+{ord(one):04X}>" for one in set(text) if _is_invisible(one)})


class _Reader(HTMLParser):
    """Takes well-formed HTML."""

    def __init__(self) -> None:
        super().__init__()
        self.text = ""
        self.image_links: set[str] = set()
        self._hidden_depth = 0
        self._listing: str | None = None
        self._is_suggestion = False

    def _end_line(self) -> None:
        if self.text and not self.text.endswith(("\n", "\n- ", "\n> ")) and self.text not in ("- ", "> "):
            self.text += "\n"

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        if self._hidden_depth or "hidden" in given or _HIDING_STYLE.search(given.get("style") or ""):
            self._hidden_depth += tag not in _VOID
        elif self._listing is not None:
            self._is_suggestion |= given.get("class") == "language-suggestion"
        elif tag == "pre":
            self._listing, self._is_suggestion = "", False
        elif tag == "img":
            self.image_links.add(unquote(given.get("src") or ""))
        else:
            if tag in _BLOCKS or tag == "br":
                self._end_line()
            self.text += _OPENINGS.get(tag, "")

    def handle_endtag(self, tag: str) -> None:
        if self._hidden_depth:
            self._hidden_depth -= 1
        elif self._listing is None:
            self.text += {"code": "`", "td": " ", "th": " "}.get(tag, "")
            if tag in _BLOCKS:
                self._end_line()
        elif tag == "pre":
            self._end_line()
            self.text += "Suggested change:\n" * self._is_suggestion + fenced(self._listing) + "\n"
            self._listing = None

    def handle_data(self, data: str) -> None:
        if self._hidden_depth:
            return
        if self._listing is not None:
            self._listing += data
        elif data != "\n" or self.text.endswith("`"):
            self.text += _PHANTOM.sub("", data)


def _read(markdown: str) -> _Reader:
    reader = _Reader()
    reader.feed(_cleaner.clean(_markdown.render(markdown)))
    reader.close()
    return reader


def visible_text(markdown: str) -> str:
    return without_invisibles(_read(markdown).text).strip()


def visible_image_links(markdown: str) -> set[str]:
    """Without their percent-encoding."""
    return _read(markdown).image_links
