import io

import pytest
from django.core.management import call_command

from agents.gateway.models import Provider
from gitops.models import Repository
from quad.core.errors import InvalidInput
from quad.models import Membership, Organization

FILE = """\
organization = "acme"
monthly_budget_usd = 50.10

[[members]]
email = "Lead@example.com"
role = "admin"

[[providers]]
name = "local"
kind = "openai_compatible"
base_url = "http://127.0.0.1:1/v1"
api_key_env = "LOCAL_KEY"

[[providers.models]]
name = "coder"
tiers = ["simple", "medium", "complex"]
input_usd_per_mtok = 0.1
output_usd_per_mtok = 15
context_tokens = 128000

[[repositories]]
name = "shop"
project = "SHOP"
url = "shop/remote.git"

[[repositories.suites]]
folder = "backend"
test_command = "pytest --junitxml={report}"
"""


@pytest.fixture
def configure(db, tmp_path, remote, monkeypatch):
    monkeypatch.setenv("LOCAL_KEY", "a-key-for-the-local-server")

    def configure(text, encoding="utf-8"):
        (tmp_path / "quad.toml").write_bytes(text.encode(encoding))
        output = io.StringIO()
        call_command("configure", tmp_path / "quad.toml", stdout=output)
        return output.getvalue()

    return configure


def test_a_file_sets_an_organization_up_and_is_safe_to_repeat(configure, remote, client):
    link = configure(FILE).split()[-1]
    assert configure(FILE) == ""

    assert Membership.objects.get().user.email == "lead@example.com"
    assert Provider.objects.get().api_key.reveal() == "a-key-for-the-local-server"
    assert Repository.objects.get().url == remote.url
    assert client.post(link, {"name": "Lead", "password": "a long enough phrase"}).url == "/o/acme/"


def test_it_updates_and_never_removes(configure):
    configure(FILE)
    configure('organization = "acme"\n[[members]]\nemail = "lead@example.com"\nrole = "Viewer"\n')
    assert (Membership.objects.get().role, Provider.objects.count(), Repository.objects.count()) == ("viewer", 1, 1)


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\n")])
def test_it_reads_files_as_editors_save_them(configure, encoding, newline):
    configure(f"# Café\n{FILE}".replace("\n", newline), encoding)
    assert Repository.objects.get().name == "shop"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('role = "admin"', "role = admin", "line 6"),
        ('role = "admin"', 'role = "boss"', "line 6: role: Input should be 'viewer'"),
        ("Lead@example.com", "lead", "line 5: email: Enter a valid email"),
        ("base_url", "baseurl", "line 11: baseurl: unknown key. Did you mean base_url?"),
        ("= 0.1", "= -1", "line 17: input_usd_per_mtok"),
        ('project = "SHOP"\n', "", "line 21: project: this key is missing"),
        ("[[members]]", "[members]", "line 4: members: write this table's name in double brackets"),
        ("LOCAL_KEY", "UNSET_KEY", "line 8: The environment variable UNSET_KEY is not set"),
        ("shop/remote.git", "--upload-pack=x", "line 21: That is not a git address"),
    ],
)
def test_a_fault_is_named_with_its_line_and_nothing_is_changed(configure, old, new, words):
    with pytest.raises(InvalidInput) as refusal:
        configure(FILE.replace(old, new))
    assert words in refusal.value.message
    assert not Organization.objects.exists()


def test_an_unreachable_repository_is_saved_with_a_warning(configure, capsys):
    configure(FILE.replace("shop/remote.git", "/nowhere/shop.git"))
    assert "no git repository at that address" in capsys.readouterr().err


def test_a_stored_token_does_not_follow_a_repository_to_another_address(configure):
    configure(FILE.replace('project = "SHOP"', 'project = "SHOP"\ntoken_env = "LOCAL_KEY"'))
    configure(FILE)
    assert Repository.objects.get().token
    configure(FILE.replace("shop/remote.git", "shop/clone"))
    assert not Repository.objects.get().token


def test_a_key_that_does_not_follow_its_provider_is_named(configure, capsys):
    configure(FILE.replace("context_tokens", "images = true\ncontext_tokens"))
    configure(FILE.replace(":1/v1", ":1/v2").replace('api_key_env = "LOCAL_KEY"', ""))
    assert not Provider.objects.get().api_key
    assert Provider.objects.get().offered_models.get().sees_images
    assert "The provider local has a new address" in capsys.readouterr().err
