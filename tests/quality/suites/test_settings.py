import pytest
from django.urls import reverse

from gitops.changes.services import Base
from quad.core.errors import InvalidInput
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
    assert (top.setup_command, str(top)) == ("pip install -r requirements.txt && pip install pytest", "pytest")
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
        ("services", ["oracle"]),
        ("runtimes", ["other-channel::python"]),
        ("runtimes", "python"),
        ("check_commands", [5]),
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
    client.post(url("edit_suite", 1), {"folder": "proxy", "test_command": "make check", "services": "postgresql"})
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


def test_named_runtimes_and_checks_take_the_place_of_detected_ones(connect):
    repository = connect(TWO_PROJECTS | {"ruff.toml": ""})
    configure_suites(repository, [{"runtimes": ["Python 3.13", "nodejs@20"]}])
    [suite] = suites(repository)
    assert list(map(str, suite.named_runtimes)) == ["python 3.13", "node 20", "ruff"]
    assert [check.title for check in suite.checks] == ["Ruff"]
    configure_suites(repository, [{"check_commands": ["black --check ."]}])
    assert [check.command for check in suites(repository)[0].checks] == ["black --check ."]
    assert "black" in map(str, suites(repository)[0].runtimes)
    configure_suites(repository, [{"check_commands": []}])
    assert not suites(repository)[0].checks


def test_variables_are_pasted_all_or_none(repository, client_as, maintainer):
    def paste(text):
        return client_as(maintainer).post(url("paste_variables"), {"paste-text": text}, follow=True).text

    page = paste("A=1\r\n\r\nnot a variable\r\n")
    assert "Line 3 is not NAME=value" in page
    assert "not a variable" in page
    assert "Line 2 gives A a second value" in paste("A=1\nA=2")
    assert not repository.test_variables.exists()
    paste('\ufeff# For tests\r\nexport A="two words"\r\nB=$A # why\r\nC=\r\n')
    saved = {variable.name: variable.value.reveal() for variable in repository.test_variables.all()}
    assert saved == {"A": "two words", "B": "$A", "C": ""}


def test_a_refused_host_is_named_and_only_a_public_one_can_be_allowed(repository, client_as, maintainer, monkeypatch):
    configure_suites(
        repository, [{"setup_command": "curl -f http://downloads.example.invalid/a", "test_command": "true"}]
    )
    client = client_as(maintainer)
    client.post(url("check_setup"))
    run_jobs()
    assert "Allow downloads.example.invalid" in client.get(url("suites")).text
    assert "loopback or private" in client.post(url("allow_host"), {"host": "localhost"}).text
    assert "name alone" in client.post(url("allow_host"), {"host": "https://a/b"}).text
    monkeypatch.setattr("quality.suites.services.require_public_address", lambda url: [])
    client.post(url("allow_host"), {"host": "Downloads.example.invalid"})
    assert "Allow downloads.example.invalid" not in client.get(url("suites")).text
    client.post(url("remove_host", repository.allowed_hosts.get(name="downloads.example.invalid").pk))
    assert not repository.allowed_hosts.exists()


def test_overriding_the_tests_keeps_the_checks_of_another_language_in_the_folder(connect, client_as, maintainer):
    package = '{"scripts": {"lint": "eslint ."}, "devDependencies": {"eslint": "*"}}'
    repository = connect({"tests/test_a.py": "", "package.json": package})
    client_as(maintainer).post(url("edit_suite", 0), {"test_command": "pytest -q"})
    assert [(suite.test_command, len(suite.checks)) for suite in suites(repository)] == [("pytest -q", 0), ("", 1)]
