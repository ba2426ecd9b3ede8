import html
import re

import pytest
from django.db import connection
from hypothesis import given, settings
from hypothesis import strategies as st

from quad.core.errors import Conflict, Forbidden, InvalidInput
from quad.core.highlighting import highlight_lines
from quad.core.markdown import render_markdown
from quad.encryption import Secret
from quad.security.addresses import require_public_address


@pytest.mark.parametrize(
    "text",
    [
        "![chart](https://example.com/x.png)",
        "![a][b]\n\n[b]: //example.com/x.png",
        '<img src="https://example.com/x.png">',
        "<script>alert(1)</script>",
        "[click](javascript:alert(1))",
        '```"><img src=x>\ncode\n```',
        "```html\n<img src=x>\n```",
    ],
)
def test_markdown_loads_and_runs_nothing(text):
    assert not re.search(r'<(img|script)|href="javascript', render_markdown(text))


def test_markdown_keeps_an_image_as_a_link_and_colours_code():
    rendered = render_markdown("![chart](https://example.com/x.png)\n\n```python\nreturn 1\n```")
    assert 'href="https://example.com/x.png"' in rendered
    assert '<span class="tok-keyword">return</span>' in rendered


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.text("ab <>&\"'#/*`\\{}\t", max_size=12), max_size=6), st.sampled_from(["a.py", "a.md", "a.js", "a"])
)
def test_highlighting_never_changes_the_text(lines, path):
    assert [html.unescape(re.sub("<[^>]*>", "", line)) for line in highlight_lines(path, lines)] == lines


def test_characters_that_reorder_code_are_made_visible():
    assert "U+202E" in highlight_lines("a.py", ["ok = 1  # \u202e"])[0]


def test_a_secret_is_stored_encrypted_and_prints_as_hidden(repository, settings):
    repository.token = Secret.of("open sesame")
    repository.save()
    repository.refresh_from_db()
    with connection.cursor() as cursor:
        cursor.execute("SELECT token FROM gitops_repository")
        assert "sesame" not in cursor.fetchone()[0] + str(repository.token)
    assert repository.token.reveal() == "open sesame"

    settings.SECRET_KEY = "another key"
    with pytest.raises(Conflict, match="another key file"):
        repository.token.reveal()


@pytest.mark.parametrize("url", ["http://127.0.0.1:1/", "http://localhost/", "http://[::1]/", "http://2130706433/"])
def test_loopback_is_not_public_however_it_is_written(url):
    with pytest.raises(Forbidden, match="operator"):
        require_public_address(url)


@pytest.mark.parametrize("url", ["ftp://localhost", "localhost", "http://", "http://localhost:port"])
def test_what_is_not_a_web_address_is_named(url):
    with pytest.raises(InvalidInput, match="not a web address"):
        require_public_address(url)
