"""Makes `path:line` in a message a link, where there is such a file."""

import html
import re
from collections.abc import Collection
from functools import cache
from urllib.parse import urlencode

from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from agents.chat.mentions import files_named
from agents.chat.models import Conversation
from gitops.drafts.services import paths_of
from gitops.mirrors.mirror import Mirror

MAX_LOOK_UPS = 200

_LINES = r":L?(?P<first>[1-9]\d{0,6})(?:[-\u2013]L?(?P<last>[1-9]\d{0,6}))?(?!\d)"
# In ASCII, because Chinese and Japanese put no space before a path. Inside backticks, a path may hold anything.
_IN_PROSE = re.compile(rf"(?<![\w@+./:-])(?P<path>[\w@+.][\w@+./()\[\]-]{{0,300}}){_LINES}", re.ASCII)
_IN_CODE = re.compile(rf"(?P<path>[^<>\n]{{1,300}}?){_LINES}(?::\d+)?")
_PIECES = re.compile(r"(<pre>.*?</pre>|<a .*?</a>|<[^>]*>)", re.DOTALL)
# A model writes [cart.py:3](shop/cart.py), which here would lead nowhere.
_RELATIVE_LINK = re.compile(r'<a href="(?![a-z]+:|/o/)[^"]*"[^>]*>(.*?)</a>', re.DOTALL)


class Linker:
    """For one thread. A place opens in the editor if the thread is about a draft, and otherwise in the code view."""

    def __init__(self, conversation: Conversation) -> None:
        self._repository, self._draft = conversation.repository, conversation.draft
        self._paths, self._found = cache(self._read_paths), dict[tuple[str, str], str]()

    def _read_paths(self, commit: str) -> Collection[str]:
        return paths_of(self._draft) if self._draft else Mirror(self._repository).find_tree(commit) or ()

    def _file_meant(self, written: str, commit: str) -> str:
        key = (written, "" if self._draft else commit)
        if key not in self._found and len(self._found) < MAX_LOOK_UPS and not written.isdecimal():
            named = files_named(written, self._paths(key[1]))
            self._found[key] = named[0] if len(named) == 1 else ""
        return self._found.get(key, "")

    def _link(self, found: re.Match[str], commit: str) -> str:
        if not (path := self._file_meant(html.unescape(found["path"]), commit)):
            return found[0]
        first, text = found["first"], mark_safe(found[0])
        if self._draft:
            editor = self._draft.get_absolute_url()
            url = f"{editor}{'&' if '?' in editor else '?'}{urlencode({'path': path, 'line': first})}"
            return format_html('<a href="{}" data-path="{}" data-line="{}">{}</a>', url, path, first, text)
        url = reverse("gitops:file", args=[self._repository.organization.slug, self._repository.name, path])
        lines = f"L{first}-L{found['last']}" if found["last"] else f"L{first}"
        return format_html('<a href="{}?ref={}#{}">{}</a>', url, commit, lines, text)

    def with_links(self, rendered: SafeString, commit: str = "") -> SafeString:
        """`commit` is the one that the message is about, if that is known."""
        commit = commit or self._repository.head_commit
        pieces = _PIECES.split(_RELATIVE_LINK.sub(r"\1", rendered))
        for index in range(0, len(pieces) if commit else 0, 2):
            text = pieces[index]
            whole = _IN_CODE.fullmatch(text) if index and pieces[index - 1] == "<code>" else None
            linked = self._link(whole, commit) if whole else text
            pieces[index] = linked if linked != text else _IN_PROSE.sub(lambda found: self._link(found, commit), text)
        return mark_safe("".join(pieces))
