"""Files that a message names: with @, or as `path:line`."""

import re

import pytest

from agents.chat.mentions import describe_unknown, unknown_mentions

PATHS = ["shop/cart.py", "shop/models.py", "blog/models.py", "Makefile"]


@pytest.mark.parametrize(
    ("text", "unknown"),
    [
        ("See @shop/carts.py, @notes.md and @Dockerfile:3.", ["shop/carts.py", "notes.md", "Dockerfile"]),
        ('@models.py or @shop/ or @"my notes"?', ["models.py", "shop/", "my notes"]),
        ("请看@shop/nope.py和这个", ["shop/nope.py"]),
        ("@cart.py @Makefile @ada @pytest.fixture @types/node a@b.py\n```\n@x.py\n```", []),
    ],
)
def test_only_what_looks_like_a_file_is_unknown(text, unknown):
    assert unknown_mentions(text, PATHS) == unknown


def test_the_report_says_what_to_write_instead():
    assert describe_unknown("carts.py", PATHS, "main").endswith("no such file in main. Did you mean shop/cart.py?")
    assert "could be shop/models.py, blog/models.py" in describe_unknown("models.py", PATHS, "main")
    assert "is a folder" in describe_unknown("shop/", PATHS, "main")


def test_an_unknown_file_is_reported_and_only_places_that_exist_are_links(say, model, repository, client_as, viewer):
    reply = """See `shop/tax.py:1`, shipping.py:3-4 and [shop/tax.py:4](shop/tax.py).
Not `shop/gone.py:2`, localhost:8000 or 12:30.

```
shop/tax.py:5
```"""
    model.reply("chat", reply)

    data = say("Is @shop/taxes.py like README.md:1?")

    [warning] = data["warnings"]
    page = client_as(viewer).get(data["url"]).text
    assert warning.startswith("@shop/taxes.py was not sent")
    assert warning in page
    assert warning in model.calls[0].prompt
    links = re.findall(rf'href="([^"]+)\?ref={repository.head_commit}#([^"]+)">([^<]+)', page)
    assert [link[1:] for link in links] == [
        ("L1", "README.md:1"),
        ("L1", "shop/tax.py:1"),
        ("L3-L4", "shipping.py:3-4"),
        ("L4", "shop/tax.py:4"),
    ]
    assert 'id="L3"' in client_as(viewer).get(links[2][0], {"ref": repository.head_commit}).text
    assert "Based on main" in page
