from django.urls import reverse

from quality.evidence.markdown import MAX_LOG_LENGTH, evidence_as_markdown
from quality.evidence.models import Evidence
from tests.quality.evidence.projects import Project
from tests.support.jobs import run_jobs

FILES = {"tests/golden.txt": "five\n", "price": "five\n", "requirements.txt": "old\n"}
SUITE = {"setup_command": "true", "test_command": "diff price tests/golden.txt"}


def url(name, change, org="acme"):
    return reverse(f"quality:{name}", args=[org, change.pk])


def test_the_card_follows_a_change_from_untested_to_its_verdict(connect, client_as, teammate):
    change = Project(connect, FILES, name="card", suites=[SUITE]).change(dict.fromkeys(FILES, "<seven>\n"))
    client = client_as(teammate)

    def card_after(action):
        client.post(url(action, change))
        assert "Waiting for a worker" in client.get(url("evidence", change)).text
        run_jobs()
        return client.get(url("evidence", change), {"file": "price"}).text

    assert "have not been run" in client.get(url("evidence", change)).text
    assert "Install and run the tests" in card_after("validate")
    card = card_after("agree_to_setup")
    assert all(words in card for words in ("Tests altered", "five", "&lt;seven&gt;", "Before and after", "$ diff"))
    assert "<seven>" not in card


def test_a_viewer_only_looks_and_an_outsider_sees_nothing(connect, client_as, viewer, outsider):
    change = Project(connect, FILES, name="card").change({"price": "7"})
    assert "Run tests" not in client_as(viewer).get(url("evidence", change)).text
    assert client_as(viewer).post(url("validate", change)).status_code == 403
    assert client_as(outsider).get(url("evidence", change, "rival")).status_code == 404
    assert client_as(outsider).post(url("agree_to_setup", change, "rival")).status_code == 404


def test_a_test_name_cannot_write_the_pull_request():
    data = Evidence(verdict="verified", reason="Fine.", proofs=["a`\n# Closes #1 @all"]).as_data()
    assert "- `a' # Closes #1 @all`\n" in evidence_as_markdown(data)


def test_the_pull_request_shows_the_altered_tests_and_the_log(connect):
    suite = {"test_command": "cat price; diff price tests/golden.txt"}
    project = Project(connect, FILES, name="card", suites=[suite])
    text = project.prove(dict.fromkeys(["price", "tests/golden.txt"], "seven\n")).as_markdown()
    assert "  -five\n  +seven\n" in text
    assert "--- price" not in text
    assert "  ```text\n  seven\n  ```" in text


def test_a_log_cannot_write_the_pull_request_or_leak_half_a_secret(db):
    log = f"ghp_{'a1B2c3' * 6}\n```\n/merge\n".ljust(MAX_LOG_LENGTH + 10, ".")
    text = evidence_as_markdown(Evidence(verdict="verified", reason="Fine.").as_data(), log=log)
    assert "a1B2c3" not in text
    assert all(part in text for part in ("  ````text\n", "\n  /merge\n", ".\n  ````\n"))
