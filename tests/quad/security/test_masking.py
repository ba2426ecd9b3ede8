import asyncio
import json
import os
import subprocess
import sys
import textwrap

import pytest
from django.db import DatabaseError, connection, transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from gitops.models import Repository
from quad.encryption import Secret
from quad.security.masking import StreamMasker, find_secrets, has_placeholder, mask, restore
from quad.security.stored_secrets import reread_stored_secrets
from tests.support.factories import RepositoryFactory
from tests.support.providers.planted import KEY_LINES, PLANTED, PRIVATE_KEY

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)


@pytest.mark.parametrize("secret", PLANTED, ids=[secret[:7] for secret in PLANTED])
def test_known_shapes_are_found_wherever_they_stand(secret):
    for before, after in [
        ("", ""),
        ('KEY = "', '"'),
        ("?k=", "&x"),
        ("a\\n", "\\n"),
        ("\x1b[31m", "\x1b[0m"),
        ("é", "é"),
    ]:
        text = before + secret + after
        assert [text[start:end] for start, end, _ in find_secrets(text)] == [secret]
        assert mask(text) == before + mask(secret) + after
    assert has_placeholder(mask(secret))
    assert json.dumps(mask(secret)) == f'"{mask(secret)}"'


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("postgres://shop:hunter2@db:5432/shop", "hunter2"),
        ("redis://:p@ss:w0rd@cache/0", "p@ss:w0rd"),
        ("https://0123456789abcdef0123456789abcdef01234567@git.example.com/a", "0123456789abcdef" * 2 + "01234567"),
        ("AWS_SECRET_ACCESS_KEY = " + "aB3/" * 10, "aB3/" * 10),
        ("Authorization: Bearer 9f8e7d6c5b4a39281706f5e4", "9f8e7d6c5b4a39281706f5e4"),
        ("Authorization: Basic c2hvcDpodW50ZXIy", "c2hvcDpodW50ZXIy"),
    ],
)
def test_only_the_secret_part_is_hidden(text, secret):
    assert [text[start:end] for start, end, _ in find_secrets(text)] == [secret]


@pytest.mark.parametrize(
    "text",
    [
        'url = f"postgres://{user}:{password}@{host}/shop"',
        "postgres://USER:PASSWORD@HOST/NAME and mysql://root:${DB_PASSWORD}@db and http://%s:%s@host",
        "http://localhost:8000/users/@me, mailto:a@b.c, git@github.com:acme/shop.git, ssh://git@host:22/a",
        '<div class="sk-fading-circle-wrapper-large task-0123456789abcdefghijklmn">',
        "password = request.POST['password']\napi_key = settings.API_KEY\ntoken = 'test'",
        'headers = {"Authorization": f"Bearer {token}"}  # Bearer authentication_is_required_here',
        "commit 2fd4e1c67a2d28fced849ee1bb76e7391b93eb12\n" + "9f86d081884c7d65" * 4,
        '    "ShippingCostCalculatorFactoryConfigurationProviderImplementation",\n',
        '"integrity": "sha384-' + KEY_LINES[0] + '"',
        f'HEADER = "{PRIVATE_KEY.splitlines()[0]}"\nAbstractPrivateKeyReaderFactory.register(HEADER)\n',
        f'if line == "{PRIVATE_KEY.splitlines()[-1]}":\n    pass\nelse:\n    "{PRIVATE_KEY.splitlines()[-1]}"',
        "\n".join(["-----BEGIN CERTIFICATE-----", *KEY_LINES, "-----END CERTIFICATE-----"]),
    ],
)
def test_ordinary_code_is_left_alone(text):
    assert mask(text) == text


LAYOUTS = {
    "file": PRIVATE_KEY,
    "crlf": PRIVATE_KEY.replace("\n", "\r\n"),
    "yaml": textwrap.indent(PRIVATE_KEY, "    "),
    "diff": textwrap.indent(PRIVATE_KEY, "+"),
    "strings": "\n".join(f'    b"{line}\\n" +' for line in PRIVATE_KEY.splitlines()),
    "listing": "\n".join(f"{number:3}| {line}" for number, line in enumerate(PRIVATE_KEY.splitlines(), 95)),
    "grep": "\n".join(f"conf/tls.py:{number}:{line}" for number, line in enumerate(PRIVATE_KEY.splitlines(), 7)),
    "json": json.dumps({"private_key": PRIVATE_KEY}),
    "one line": PRIVATE_KEY.replace("\n", " "),
    "encrypted": PRIVATE_KEY.replace("\n", "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A1B\n\n", 1),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_excerpt_of_a_private_key_is_masked_and_can_be_restored(layout):
    whole = LAYOUTS[layout]
    lines = whole.splitlines(keepends=True)
    for start in range(len(lines)):
        for end in range(start + 1, len(lines) + 1):
            excerpt = "".join(lines[start:end])
            masked = mask(excerpt)
            # The short last line has no shape by itself.
            shown = [line for line in KEY_LINES if line in masked and (len(line) == 64 or end - start > 1)]
            assert not shown
            assert masked.count("\n") == excerpt.count("\n")
            assert restore(masked, whole) == excerpt


def test_masked_values_survive_an_edit():
    original = f'OLD = "{PLANTED[0]}"\nNEW = "{PLANTED[1]}"\nDEBUG = True\n'
    stranger = mask(PLANTED[2])
    edited = "".join(reversed(mask(original).replace("True", "False").splitlines(keepends=True))) + stranger
    assert restore(edited, original) == f'DEBUG = False\nNEW = "{PLANTED[1]}"\nOLD = "{PLANTED[0]}"\n{stranger}'


def test_placeholders_are_the_same_in_another_process_with_no_database():
    code = "import sys, quad.settings; from quad.security.masking import mask; print(mask(sys.argv[1]))"
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "quad.settings"}
    printed = subprocess.check_output([sys.executable, "-c", code, PLANTED[0]], env=environment, text=True)
    assert printed.strip() == mask(PLANTED[0])


FRAGMENTS = [
    *PLANTED[:6],
    PRIVATE_KEY,
    *KEY_LINES[-2:],
    "://a:b@",
    "://",
    ":",
    "@",
    " ",
    "\n",
    "Bearer ",
    "x",
    "\ud800",
]


@seeded
@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), max_size=8).map("".join))
def test_masking_is_idempotent_and_reversible_and_keeps_lines(text):
    masked = mask(text)
    assert mask(masked) == masked
    assert restore(masked, text) == text
    assert masked.count("\n") == text.count("\n")


@seeded
@given(
    st.lists(st.sampled_from([*PLANTED, PRIVATE_KEY, "ftp://a:pw1@b", "word", "五十"]), max_size=6), st.integers(1, 90)
)
def test_stream_is_masked_as_the_whole_would_be(words, size):
    text, masker = " ".join(words), StreamMasker()
    pieces = [masker.feed(text[start : start + size]) for start in range(0, len(text), size)]
    assert "".join(pieces) + masker.finish() == mask(text)


def test_stream_holds_back_only_the_word_in_progress():
    assert StreamMasker().feed("Orders of fif") == "Orders of "


@pytest.mark.parametrize(
    "unit", ["a", "sk-", "://a:", "eyJ", "A1/", " ", "\n", "\\n", "Bearer ", "-----BEGIN PRIVATE KEY-----"]
)
def test_repetitive_text_comes_through(unit):
    """A pattern that backtracked would never finish these."""
    text = unit * (300_000 // len(unit))
    assert restore(mask(text), text) == text


@pytest.fixture
def stored(acme):
    RepositoryFactory(organization=acme, token=Secret.of("f0rge-t0ken"), webhook_secret=Secret.of("open sesame now"))
    RepositoryFactory(organization=acme, token=Secret.of("test"), webhook_secret=Secret.of("shipping_cost"))
    yield
    reread_stored_secrets()


def test_stored_secrets_are_masked_unless_they_are_ordinary_words(stored):
    text = "test shipping_cost with xf0rge-t0kenx, open sesame now"
    assert mask(text) == f"test shipping_cost with x{mask('f0rge-t0ken')}x, {mask('open sesame now')}"
    assert mask(text).count("[secret-") == 2
    assert not find_secrets(text)
    masker = StreamMasker()
    assert "".join(map(masker.feed, text)) + masker.finish() == mask(text)


def test_masking_goes_on_in_a_broken_transaction_and_in_an_event_loop(stored):
    async def from_a_loop():
        return mask("f0rge-t0ken")

    hidden = mask("f0rge-t0ken")
    reread_stored_secrets()
    with transaction.atomic():
        with pytest.raises(DatabaseError):
            connection.cursor().execute("SELECT 1 / 0")
        assert mask("f0rge-t0ken") == hidden != "f0rge-t0ken"
        transaction.set_rollback(True)
    assert asyncio.run(from_a_loop()) == hidden


def test_unreadable_table_or_secret_does_not_break_the_callers_transaction(stored):
    Repository.objects.update(token=Secret("encrypted with another key"))
    reread_stored_secrets()
    assert has_placeholder(mask("open sesame now"))

    connection.cursor().execute("SET LOCAL search_path = pg_catalog")
    reread_stored_secrets()
    assert has_placeholder(mask("open sesame now"))
    connection.cursor().execute("RESET search_path")
    assert Repository.objects.count() == 2
