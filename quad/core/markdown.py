"""Renders people's and models' Markdown. It can carry no HTML of its own, and makes the browser fetch nothing."""

import re
from collections.abc import Sequence
from typing import Any

import nh3
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.token import Token

from quad.core.highlighting import highlight_block
from quad.core.text import one_line


def _image_as_link(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    image = tokens[index]
    return format_html('<a href="{}">Image: {}</a>', image.attrs["src"], image.content or image.attrs["src"])


_parser = MarkdownIt("commonmark", {"html": False, "breaks": True, "highlight": highlight_block})
_parser.enable(["table", "strikethrough"])
_parser.add_render_rule("image", _image_as_link)

_TASK = re.compile(r"<li>\[([ xX])\] ")

_cleaner = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS - {"img", "area", "map"},
    attributes={"a": {"href", "title"}, "span": {"class"}, "ol": {"start"}},
    url_schemes={"http", "https", "mailto"},
    link_rel="noopener noreferrer nofollow",
)


def as_code(text: str) -> str:
    """Quote a name or a message from a repository, so that in Markdown it stays text."""
    return "`" + one_line(text).replace("`", "'")[:300] + "`"


def render_markdown(text: str) -> SafeString:
    html = _TASK.sub(lambda found: "<li>" + ("☐ " if found[1] == " " else "☑ "), _parser.render(text))
    return mark_safe(_cleaner.clean(html))


def fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
    return f"{fence}\n{text.removesuffix(chr(10))}\n{fence}"
