import re
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.ask.citations import Span, check_citations
from agents.ask.rendering import render_answer

SENT = [
    Span("shop/cart.py", 10, 20),
    Span("shop/cart.py", 21, 30),
    Span("shop/cart.py", 50, 60),
    Span("shop/__init__.py", 1, 5),
    Span("web/__init__.py", 1, 5),
    Span("app/[id]/my page.tsx", 1, 9),
    Span("Makefile", 1, 4),
]
SHA = "1a2b3c4d5e" * 4
SHOP = SimpleNamespace(name="shop", organization=SimpleNamespace(slug="acme"))


def checked(answer):
    return [(each.path, each.start_line, each.end_line, each.was_sent) for each in check_citations(answer, SENT)]


def html_of(answer):
    return render_answer(answer, check_citations(answer, SENT, [SHA]), SHOP, "abc1234")


@pytest.mark.parametrize(
    "written",
    [
        "`shop/cart.py:12-14`",
        "[shop/cart.py:12–14].",
        "./shop/cart.py#L12-L14",
        "(cart.py:12 - 14)",
        "shop/cart.py (lines 12 to 14)",
        "`shop/cart.py`, lines 12-14",
        "shop/cart.py:12-14, 50 times",
        "请看shop/cart.py:12-14。",
    ],
)
def test_the_usual_ways_to_cite_are_read(written):
    assert checked(f"See {written}") == [("shop/cart.py", 12, 14, True)]


@pytest.mark.parametrize(
    ("written", "was_sent"),
    [
        ("shop/cart.py:10-30", True),
        ("app/[id]/my page.tsx:9", True),
        ("Makefile:2", True),
        ("shop/cart.py:9-12", False),
        ("shop/cart.py:30-31", False),
        ("shop/cart.py:25-55", False),
        ("shop/cart.py:14-12", False),
        ("shop/cart.py:0", False),
        ("shop/tax.py:12", False),
        ("old/shop/cart.py:12", False),
        ("art.py:12", False),
        ("__init__.py:1", False),
    ],
)
def test_every_cited_line_must_have_been_sent(written, was_sent):
    assert [citation[3] for citation in checked(f"`{written}`")] == [was_sent]


def test_each_range_of_a_list_is_checked():
    assert checked("`shop/cart.py:12, 40-41`") == [("shop/cart.py", 12, 12, True), ("shop/cart.py", 40, 41, False)]


@pytest.mark.parametrize(
    "text", ["at 10:30", "example.com:443", "http://shop.test/cart.py:80", "```\nshop/cart.py:12\n```", "127.0.0.1:80"]
)
def test_other_text_is_not_a_citation(text):
    assert checked(text) == []


def test_only_checked_citations_become_links():
    html = html_of(
        "shop/__init__.py:2, [shop/cart.py:99](/o/acme/code/shop/files/shop/cart.py#L99), "
        f'[more](https://example.com "a > b"), <a href="/x">x</a>, commit `{SHA[:7]}` and commit 7654321.'
    )
    assert re.findall(r'<a href="([^"]*)">([^<]*)', html) == [
        ("/o/acme/code/shop/files/shop/__init__.py?ref=abc1234#L2", "shop/__init__.py:2"),
        (f"/o/acme/code/shop?ref={SHA}", SHA[:7]),
    ]
    assert html.count("<a") == 2
    assert html.count("not seen by the model") == 2


PIECES = [
    "shop/cart.py",
    ":12",
    ":99",
    "-14",
    "`",
    "```",
    "\n",
    " ",
    "[",
    "](",
    ")",
    "![",
    '"',
    "<a>",
    "*",
    "\U000f0000",
]


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.sampled_from([*PIECES, " shop/cart.py:12 "])).map("".join))
def test_no_markdown_yields_a_link_to_lines_that_were_not_sent(answer):
    for attributes in re.findall(r"<a([^>]*)>", html_of(answer)):
        assert re.fullmatch(r' href="/o/acme/code/shop/files/shop/cart.py\?ref=abc1234#L12(-L14)?"', attributes)
