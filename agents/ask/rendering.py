"""An answer as its page shows it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape

from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from agents.ask.citations import Citation
from gitops.edits import decode_text, split_lines
from gitops.mirrors.mirror import Mirror
from gitops.models import Repository
from quad.core.highlighting import highlight_lines
from quad.core.markdown import render_markdown

MAX_QUOTED = 8
LINES_QUOTED = 14

# Each citation goes through Markdown as one private-use character, so that __init__.py does not come out bold.
_FIRST_MARK = 0xF0000
_MARK = re.compile("[\U000f0000-\U000fffff]")
_LINK_TAG = re.compile(r'</?a(?:\s+[\w-]+="[^"]*")*>')


@dataclass(frozen=True)
class Quotation:
    citation: Citation
    url: str
    rows: list[tuple[int, SafeString]]

    @property
    def lines_left_out(self) -> int:
        return self.citation.end_line - self.citation.start_line + 1 - len(self.rows)


def url_of(citation: Citation, repository: Repository, commit: str) -> str:
    place = [repository.organization.slug, repository.name]
    if citation.commit:
        return f"{reverse('gitops:repository', args=place)}?ref={citation.commit}"
    lines = f"L{citation.start_line}" + f"-L{citation.end_line}" * (citation.end_line > citation.start_line)
    return f"{reverse('gitops:file', args=[*place, citation.path])}?ref={commit}#{lines}"


def render_answer(answer: str, citations: Sequence[Citation], repository: Repository, commit: str) -> SafeString:
    """The model's own links are dropped, so every link is a citation that has been checked."""
    text, shown = _MARK.sub("\ufffd", answer), {}
    for number, citation in reversed(list(enumerate(citations))):
        mark, written = chr(_FIRST_MARK + number), answer[citation.start : citation.end]
        text = text[: citation.start] + mark + text[citation.end :]
        if citation.was_sent:
            shown[mark] = str(format_html('<a href="{}">{}</a>', url_of(citation, repository, commit), written))
        else:
            shown[mark] = f'{escape(written)} <span class="badge warn">not seen by the model</span>'
    html = _LINK_TAG.sub("", render_markdown(text))
    return mark_safe(_MARK.sub(lambda mark: shown.get(mark[0], "\ufffd"), html))


def quotations(citations: Sequence[Citation], repository: Repository, commit: str) -> list[Quotation]:
    """The cited lines themselves, so that the answer can be judged without leaving the page."""
    tree: Mapping[str, bytes] = Mirror(repository).find_tree(commit) or {}
    cited = {(each.path, each.start_line, each.end_line): each for each in citations if each.was_sent and each.path}
    shown = list(cited.values())[:MAX_QUOTED]
    # Whole files are coloured, because a few lines alone may start inside a string.
    coloured = {
        path: highlight_lines(path, split_lines(decoded.text))
        for path in {citation.path for citation in shown}
        if path in tree and (decoded := decode_text(tree[path]))
    }
    quoted = []
    for citation in shown:
        lines = coloured.get(citation.path, [])[citation.start_line - 1 : citation.end_line][:LINES_QUOTED]
        rows = list(enumerate(lines, citation.start_line))
        quoted.append(Quotation(citation, url_of(citation, repository, commit), rows))
    return quoted
