"""The manual's links, anchors and repository paths lead somewhere."""

import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]
OWN_PATH = re.compile(
    r"(?<![\w./-])(?:agents|bin|docs|gitops|indexing|quad|quality|static|templates|tests|tickets)/\S+"
)
OWN_MODULE = re.compile(r"(?:python -m|from) ((?:agents|gitops|indexing|quad|quality|tests|tickets)(?:\.\w+)+)")
# These are in a user's repository.
EXAMPLES = {"docs/old.md", "tests/runtests.py"}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def tokens_in(page):
    blocks = MarkdownIt().enable("table").parse(page.read_text())
    return [token for block in blocks for token in (block, *(block.children or ()))]


def anchors_in(page):
    tokens = tokens_in(page)
    headings = (tokens[index + 1].content for index, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_in(page):
    """Each relative link, as its file and its anchor."""
    for token in tokens_in(page):
        if (target := token.attrGet("href") or token.attrGet("src")) and "://" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


@each_page
def test_links_and_anchors_resolve(page):
    links = links_in(page)
    assert not [(file, at) for file, at in links if not file.exists() or (at and at not in anchors_in(file))]


@each_page
def test_named_paths_and_modules_exist(page):
    code = "\n".join(token.content for token in tokens_in(page) if token.type in ("code_inline", "fence"))
    code = re.sub(r"\{[%{].*?[%}]\}|\"[^\"\n]*\"", "", code)  # Template names and strings are not paths from the top.
    modules = [f"{module.replace('.', '/')}.py" for module in OWN_MODULE.findall(code)]
    assert not [path for path in {*OWN_PATH.findall(code), *modules} - EXAMPLES if not (ROOT / path).exists()]


def test_every_page_and_picture_is_linked():
    linked = {file for page in (DOCS / "README.md", DOCS / "tutorial.md") for file, _ in links_in(page)}
    assert {*DOCS.rglob("*.md"), *DOCS.rglob("*.png")} - linked == {DOCS / "README.md"}
