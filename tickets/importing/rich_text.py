"""Azure DevOps keeps its long fields as HTML, unless someone has switched one to Markdown."""

import re

import nh3

_TAG = re.compile(r"</(?:div|p|span|[uo]l|h\d|table|pre|a|b|i|strong|em)>|<(?:br|img)\b", re.IGNORECASE)


def as_markdown(text: str) -> str:
    is_code_in_markdown = "`" in text and not text.startswith("<")
    if is_code_in_markdown or not _TAG.search(text):
        return text
    from markdownify import markdownify  # Few servers need it, and it brings Beautiful Soup into memory.

    try:
        markdown = markdownify(
            nh3.clean(text), heading_style="atx", bullets="-", escape_underscores=False, table_infer_header=True
        )
    except RecursionError:  # Tags that are nested hundreds deep.
        return text
    return markdown.replace("\xa0", " ").strip()
