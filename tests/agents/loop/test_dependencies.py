"""Adding a package, through the real registry."""

import re

import pytest

from agents.pipelines.tasks import start_implementation
from gitops.changes.services import tree_of
from gitops.models import Change
from quad.core.errors import InvalidInput
from quad.jobs.services import resume_job
from quality.runners.suite import Suite
from quality.shell.dependencies import add_command
from tests.support.jobs import finish, result_of
from tests.support.remotes import SHOP
from tests.support.replies import FIX_SHIPPING, calls, create, done, edit_files, last_results, modify, run

PROJECT = SHOP | {
    "requirements.txt": "iniconfig==2.1.0\npytest",
    "pytest.ini": "[pytest]\npythonpath = .\n",
    "tests/test_a.py": "def test_a():\n    assert 1\n",
}
USES_SIX = create("shop/text.py", "import six\n\n\ndef is_text(value):\n    return isinstance(value, six.text_type)\n")
ITS_TEST = create(
    "tests/test_text.py", "from shop.text import is_text\n\n\ndef test_text():\n    assert is_text('a')\n"
)


@pytest.fixture
def repository(connect):
    return connect(PROJECT)


def add(*packages):
    return "add_dependency", {"packages": packages}


@pytest.mark.slow
def test_one_consent_names_the_package_and_covers_the_verification(model, ticket, teammate, maintainer):
    check = run("python -c 'import six; print(six.PY3 * 77)'")
    model.reply("implement", calls(add("six"), check), calls(edit_files(USES_SIX, ITS_TEST), done()))
    job = finish(start_implementation(ticket=ticket, actor=teammate))
    assert "install six." in job.question["text"]
    assert not ticket.repository.setup_agreements.exists()

    data = result_of(resume_job(job=job, actor=maintainer))

    assert "77" in last_results(model.calls[1])
    assert data["evidence"]["verdict"] == "verified"
    assert re.search(rb"\npytest\nsix==[\d.]+\n\Z", tree_of(Change.objects.get())["requirements.txt"])
    assert ticket.repository.setup_agreements.get().agreed_by == maintainer.user


@pytest.mark.slow
def test_what_was_edited_by_hand_is_shown_and_a_refusal_installs_nothing(model, ticket, teammate):
    smuggled = edit_files(modify("requirements.txt", ("pytest", "pytest\nsmuggled")), FIX_SHIPPING)
    model.reply("implement", calls(smuggled, add("six")), calls(done()))
    job = finish(start_implementation(ticket=ticket, actor=teammate))
    assert "+smuggled" in job.question["text"]

    data = result_of(resume_job(job=job, actor=teammate, answer="no"))

    assert "declined" in last_results(model.calls[1])
    assert (data["evidence"]["verdict"], data["evidence"]["awaits_setup"]) == ("not_run", True)


@pytest.mark.parametrize(
    "name", ["--index-url=x", "a; id", "../a", "git+https://x/y", "a b", "a@file:b", "a/../b", "$x"]
)
def test_only_registry_names_are_taken(name):
    with pytest.raises(InvalidInput):
        add_command(Suite("", None, "npm ci", ""), [name], is_dev=False, is_edited=False)


@pytest.mark.parametrize(
    ("setup", "words"),
    [
        ("uv sync --frozen", "uv add --no-sync --dev"),
        ("pnpm install --frozen-lockfile", "pnpm add"),
        ("npm ci || npm install", "npm install --package-lock-only"),
        ("yarn install --immutable", "--mode=update-lockfile"),
        ("pip install -r requirements.txt && pip install -r requirements-dev.txt", ">> requirements-dev.txt"),
    ],
)
def test_the_projects_own_tool_adds_it(setup, words):
    assert words in add_command(Suite("", None, setup, ""), ["@types/a@^1.2"], is_dev=True, is_edited=False)


@pytest.mark.slow
def test_another_version_of_a_listed_package_takes_its_place(model, ticket, teammate):
    model.reply("implement", calls(add("IniConfig==2.0.0")), calls(done()))
    result_of(resume_job(job=finish(start_implementation(ticket=ticket, actor=teammate)), actor=teammate))
    assert tree_of(Change.objects.get())["requirements.txt"] == b"IniConfig==2.0.0\npytest\n"
