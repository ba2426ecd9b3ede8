import pytest
from django.urls import reverse

from gitops.changes import Base
from quad.errors import InvalidInput
from quality.suites.services import configure_suites, describe_suites, suites_of
from tests.support.jobs import run_jobs

TWO_PROJECTS = {"requirements.txt": "pytest\n", "tests/test_a.py": "", "proxy/go.mod": ""}


def url(name, *arguments):
    return reverse(f"quality:{name}", args=["acme", "shop", *arguments])


def suites(repository):
    return suites_of(repository, Base.head_of(repository).tree())


def test_configuring_is_repeatable_and_takes_the_rest_from_detection(connect):
    repository = connect(TWO_PROJECTS)
    configure_suites(repository, [{"folder": "./proxy/", "timeout_s": 5}])
    for _ in range(2):
        configure_suites(repository, [{"folder": ".", "test_command": "pytest -q --junitxml={report}"}])
    top, proxy = suites(repository)
    assert (top.setup_command, str(top)) == ("pip install -r requirements.txt", "pytest")
    assert (proxy.test_command, proxy.timeout_s) == ("go test -json -count=1 ./...", 5)
    assert "`pytest -q" in describe_suites(repository, Base.head_of(repository).tree())


def test_a_bad_suite_is_refused_by_name_and_nothing_is_saved(repository):
    wrong = [
        ("folder", "../up"),
        ("folder", "/etc"),
        ("reports", "../*.xml"),
        ("reports", "a**/b"),
        ("test_command", 5),
        ("test_command", "a\0"),
        ("services", ["redis"]),
        ("services", "postgresql"),
        ("timeout_s", 0),
        ("timeout_s", True),
        ("timeout_s", 10**9),
        ("command", "true"),
    ]
    for key, value in wrong:
        with pytest.raises(InvalidInput, match=key):
            configure_suites(repository, [{"test_command": "true"}, {key: value}])
    assert not repository.suite_settings.exists()


def test_overriding_one_detected_suite_keeps_the_others(connect, client_as, maintainer):
    repository, client = connect(TWO_PROJECTS), client_as(maintainer)
    assert "go test -json" in client.get(url("edit_suite", 1)).text
    assert "short relative path" in client.post(url("edit_suite", 1), {"folder": "../x"}).text
    client.post(url("edit_suite", 1), {"folder": "proxy", "test_command": "make check", "services": "on"})
    top, proxy = suites(repository)
    assert (str(top), proxy.test_command, proxy.services) == ("pytest", "make check", ("postgresql",))
    for setting in repository.suite_settings.all():
        client.post(url("remove_suite", setting.pk))
    assert "Detected" in client.get(url("suites")).text


def test_a_variable_is_encrypted_and_never_shown(repository, client_as, maintainer):
    client = client_as(maintainer)
    assert "letters, digits" in client.post(url("suites"), {"name": "A=B", "value": "x"}).text
    page = client.post(url("suites"), {"name": "TOKEN", "value": "hush-hush", "is_for_setup": "on"}, follow=True).text
    variable = repository.test_variables.get()
    assert "Set-up only" in page
    assert "hush-hush" not in page + variable.value.encrypted
    client.post(url("remove_variable", variable.pk))
    assert not repository.test_variables.exists()


def test_check_setup_runs_every_suite_and_shows_why_one_cannot(repository, client_as, teammate, outsider):
    failing = {"folder": "shop", "setup_command": "echo '<b>no registry'; false", "test_command": "true"}
    configure_suites(repository, [{"test_command": "cat README.md"}, failing])
    client = client_as(teammate)
    client.post(url("check_setup"))
    run_jobs()
    page = client.get(url("suites")).text
    assert all(words in page for words in ("Works", "# Shop", "Cannot run", "&lt;b&gt;no registry"))
    log = reverse("quality:test_log", args=["acme", repository.suite_runs.last().pk])
    assert client.get(log).text == "$ cat README.md\n# Shop\n"
    assert client_as(outsider).get(log.replace("acme", "rival")).status_code == 404


def test_who_may_do_what(repository, client_as, viewer, teammate, outsider):
    assert client_as(viewer).get(url("suites")).status_code == 200
    assert client_as(viewer).post(url("check_setup")).status_code == 403
    assert client_as(teammate).post(url("new_suite"), {"test_command": "true"}).status_code == 403
    assert client_as(teammate).post(url("suites"), {"name": "A", "value": "b"}).status_code == 403
    assert client_as(outsider).get(url("suites")).status_code == 404


def test_a_command_that_names_no_runner_is_not_described_as_the_detected_one(connect):
    repository = connect({"requirements.txt": "pytest\n", "tests/test_a.py": ""})
    configure_suites(repository, [{"test_command": "./check.sh"}])
    assert "with `./check.sh`. " in describe_suites(repository, Base.head_of(repository).tree())
