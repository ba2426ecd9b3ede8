"""Renders people's and models' Markdown. It can carry no HTML of its own, and loads nothing from outside QUAD."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

import nh3
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from quad.core.highlighting import highlight_block
from quad.core.text import one_line

# An @name, an @name@example.com, or a ticket's key, around which Chinese and Japanese put no space.
REFERENCE = re.compile(
    r"(?<![\w@/.-])@\w[\w.+-]{0,63}(?<=\w)(?:@[\w.-]{1,200}(?<=\w))?(?![\w@/])"
    r"|(?a:(?<![\w@/.-])[A-Z][A-Z0-9]{0,9}(?:-\d{1,9}){1,2}(?![\w@/]))"
)
_SCHEME = re.compile(r"(?i)(?<![a-z0-9])https?\Z")
_REST_OF_URL = re.compile(r'://[\w\[][^\s<>`"]{0,2000}')
_TASK = re.compile(r"<li>\[([ xX])\] ")


@dataclass(frozen=True)
class Target:
    url: str
    title: str = ""
    is_image: bool = False


@dataclass(frozen=True)
class References:
    """What a text may point to. The server makes every URL in here, and only these images are ever loaded."""

    words: Mapping[str, Target] = field(default_factory=dict)  # By a match of REFERENCE, in lower case.
    files: Mapping[str, Target] = field(default_factory=dict)  # By what a link or an image gives as its address.


def _without_closing_punctuation(url: str) -> str:
    unopened = {")": url.count(")") - url.count("("), "]": url.count("]") - url.count("[")}
    while url[-1] in ".,:;!?'*_~" or unopened.get(url[-1], 0) > 0:
        unopened[url[-1]] = unopened.get(url[-1], 0) - 1
        url = url[:-1]
    return url


def _link_bare_url(state: StateInline, silent: bool) -> bool:
    """This runs at the colon, before emphasis can take the underscores of a path such as /__init__.py."""
    rest = None if silent or state.linkLevel else _REST_OF_URL.match(state.src, state.pos, state.posMax)
    if not (rest and (scheme := _SCHEME.search(state.pending[-6:]))):
        return False
    url = _without_closing_punctuation(scheme[0] + rest[0])
    state.pending = state.pending.removesuffix(scheme[0])
    state.push("link_open", "a", 1).attrs["href"] = state.md.normalizeLink(url)
    state.push("text", "", 0).content = url
    state.push("link_close", "a", -1)
    state.pos += len(url) - len(scheme[0])
    return True


def _inline_tokens(blocks: Sequence[Token]) -> Iterator[tuple[Token, bool]]:
    """Each with whether it is inside a link."""
    for block in blocks:
        depth = 0
        for token in block.children or []:
            depth += {"link_open": 1, "link_close": -1}.get(token.type, 0)
            yield token, depth > 0


def _resolve_references(state: StateCore) -> None:
    references: References = state.env.get("targets") or References()
    for token, is_in_link in _inline_tokens(state.tokens):
        if token.type == "text" and references.words and not is_in_link:
            token.type, token.meta["words"] = "text_with_references", references.words
        elif token.type == "link_open" and (file := references.files.get(unquote(str(token.attrs["href"])))):
            token.attrs["href"] = file.url
        elif token.type == "image":
            token.meta |= {"file": references.files.get(unquote(str(token.attrs["src"]))), "is_in_link": is_in_link}


def _render_references(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    text, pieces, end = tokens[index].content, [], 0
    for word in REFERENCE.finditer(text):
        if target := tokens[index].meta["words"].get(word[0].lower()):
            link = format_html('<a href="{}" title="{}">{}</a>', target.url, target.title, word[0])
            pieces += [escape(text[end : word.start()]), link]
            end = word.end()
    return "".join([*pieces, escape(text[end:])])


def _render_image(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    image = tokens[index]
    file: Target | None = image.meta["file"]
    url = file.url if file else image.attrs["src"]
    if file and file.is_image:
        shown = format_html('<img src="{}" alt="{}">', file.url, image.content or file.title)
    else:
        shown = format_html("Image: {}", image.content or url)
    return shown if image.meta["is_in_link"] else format_html('<a href="{}">{}</a>', url, shown)


_parser = MarkdownIt("commonmark", {"html": False, "breaks": True, "highlight": highlight_block})
_parser.enable(["table", "strikethrough"])
_parser.inline.ruler.after("text", "bare_url", _link_bare_url)
_parser.core.ruler.push("references", _resolve_references)
_parser.add_render_rule("image", _render_image)
_parser.add_render_rule("text_with_references", _render_references)

_cleaner = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS - {"area", "map"},
    attributes={"a": {"href", "title"}, "img": {"src", "alt"}, "span": {"class"}, "ol": {"start"}},
    url_schemes={"http", "https", "mailto"},
    link_rel="noopener noreferrer nofollow",
)


def render_markdown(text: str, references: References | None = None) -> SafeString:
    html = _parser.render(text, {"targets": references})  # "references" is the parser's own.
    return mark_safe(_cleaner.clean(_TASK.sub(lambda found: "<li>" + ("☐ " if found[1] == " " else "☑ "), html)))


def mentions_in(text: str) -> set[str]:
    """The @names outside code and links, in lower case."""
    tokens = _inline_tokens(_parser.parse(text)) if "@" in text else ()
    prose = (token.content for token, is_in_link in tokens if token.type == "text" and not is_in_link)
    return {word.lower() for piece in prose for word in REFERENCE.findall(piece) if word.startswith("@")}


def as_code(text: str) -> str:
    """Quote a name or a message from a repository, so that in Markdown it stays text."""
    return "`" + one_line(text).replace("`", "'")[:300] + "`"


def fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
    return f"{fence}\n{text.removesuffix(chr(10))}\n{fence}"
