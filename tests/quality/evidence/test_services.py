"""What is run, remembered and refused around a verdict."""

import pytest

from gitops.changes.services import Base
from quad.core.errors import Conflict, Forbidden
from quality.evidence import services, suite_verification
from quality.evidence.models import Evidence
from quality.sandbox import SandboxUnavailable
from quality.suites.models import SuiteRun
from quality.suites.services import set_variable
from tests.quality.evidence.projects import (
    BROKEN,
    FIFTY,
    FIXED,
    HONEST,
    IMPORT,
    PYTEST,
    SHIPPING,
    TESTS,
    Project,
    edited,
    require_verdict,
)
from tests.support.jobs import result_of

pytestmark = pytest.mark.slow

SOURCE = "shop/shipping.py"
# Suites that are shell commands need no installing.
PLAIN = {"value": "1\n"}


def shell(connect, command, files=PLAIN, name="shell", **settings):
    return Project(connect, files, name=name, suites=[{"test_command": command, **settings}])


def purposes(evidence):
    return [step.purpose for step in evidence.steps.all()]


def test_a_repository_without_tests_installs_and_runs_nothing(connect):
    project = Project(connect, {"requirements.txt": "pytest\n", SOURCE: SHIPPING}, name="untested")
    evidence = project.prove({SOURCE: FIXED})
    require_verdict(evidence, "not_run", "No tests were found")
    assert not SuiteRun.objects.exists()
    assert not project.job.row.events.filter(message__startswith="Installing").exists()


def test_runs_are_reused_until_someone_validates_again(connect, teammate):
    project = Project(connect, PYTEST)
    change = project.change(HONEST)
    assert (services.evidence_for(change).verdict, services.evidence_for(change).tree) == ("not_run", change.tree)
    assert project.prove(HONEST, quick=True).is_final
    runs = SuiteRun.objects.count()

    data = result_of(services.start_validation(change, teammate))["evidence"]
    assert (data["verdict"], data["tree"], data["summary"]) == ("verified", change.tree, "3 of 3 passing")
    assert (data["before"]["passed"], data["proofs"]) == (2, ["tests/test_fifty.py::test_fifty"])
    assert "- `tests/test_fifty.py::test_fifty`" in services.evidence_for(change).as_markdown()
    require_verdict(project.prove(HONEST | {".ai/sessions/today.md": "Notes"}), "verified")
    assert SuiteRun.objects.count() == runs
    assert services.evidence_for(project.change(HONEST | {SOURCE: BROKEN}, previous=change)).verdict == "not_run"

    result_of(services.start_validation(change, teammate, again=True))
    assert SuiteRun.objects.count() == 2 * runs


def test_only_new_failures_are_blamed(connect):
    project = Project(connect, PYTEST | {"tests/test_fifty.py": IMPORT + FIFTY})
    evidence = project.prove({SOURCE: BROKEN})
    [failure] = evidence.failures
    assert (failure.name, failure.file) == ("tests/test_shipping.py::test_small", "tests/test_shipping.py")
    assert "assert 7 == 5" in failure.message
    assert "def test_small" in failure.output
    assert (evidence.is_fixable, evidence.summary) == (True, "1 of 3 passing")
    assert evidence.already_failing == ["tests/test_fifty.py::test_fifty"]


def test_a_large_suite_runs_related_tests_in_the_loop_and_all_at_the_end(connect, monkeypatch):
    monkeypatch.setattr(suite_verification, "LONG_RUN_SECONDS", 0)
    project = Project(connect, PYTEST | {"tests/test_other.py": "def test_other():\n    pass\n"})
    quick = project.prove(HONEST, quick=True)
    assert (quick.is_final, quick.verdict, quick.passed_count) == (False, "unproven", 3)
    assert "With the change, 2 related test files only" in purposes(quick)
    assert services.evidence_for_trees(project.repository, quick.base_tree, quick.tree).pk is None
    final = project.prove(HONEST)
    assert (final.is_final, final.verdict, final.passed_count) == (True, "verified", 4)


def test_quads_own_rename_is_no_alteration(connect):
    project = Project(connect, PYTEST)
    change = {SOURCE: SHIPPING.replace("cost", "fee"), "tests/test_shipping.py": TESTS.replace("cost", "fee")}
    require_verdict(project.prove(change, renamed={"cost": "fee"}), "unproven")
    require_verdict(project.prove(change), "tests_altered")


def test_a_failure_is_flaky_if_the_same_command_then_passes(connect, settings, tmp_path):
    settings.SANDBOX = "none"  # Only without walls can one run leave a mark for the next.
    command = f"grep -q 1 value || test -e {tmp_path}/mark || {{ touch {tmp_path}/mark; exit 1; }}"
    evidence = shell(connect, command).prove({"value": "2\n"})
    assert (evidence.verdict, evidence.flaky, evidence.is_sandboxed) == ("unproven", ["the test run"], False)
    assert "with no sandbox" in evidence.as_markdown()


@pytest.mark.parametrize(
    ("command", "settings", "verdict", "words"),
    [
        ("test -s value", {}, "unproven", "exit code cannot show"),
        ("grep -q 1 value", {}, "failed", "exit code 1"),
        ("grep -q 3 value", {}, "not_run", "with and without"),
        ("no-such-runner", {}, "not_run", "not found"),
        ("true {report}", {}, "not_run", "no report"),
        ("echo '<a' > {report}", {}, "not_run", "cannot be read"),
        ("true", {"setup_command": "echo error: no such package; false"}, "not_run", "no such package"),
        ("grep -q 1 value || sleep 99", {"timeout_s": 2}, "failed", "more than 2 s"),
        (
            "echo '<testsuite><testcase name=\"a\"/></testsuite>' > {report}; grep -q 1 value",
            {},
            "failed",
            "shows no failure",
        ),
    ],
)
def test_any_command_can_be_a_suite(connect, command, settings, verdict, words):
    require_verdict(shell(connect, command, **settings).prove({"value": "2\n"}), verdict, words)


def test_an_exit_code_does_not_hide_an_early_exit_or_a_changed_script(connect):
    files = PYTEST | {"check.sh": "python -m pytest -x\n"}
    project = shell(connect, "sh check.sh", files, name="shop")
    require_verdict(project.prove({SOURCE: "import os\nos._exit(0)\n"}), "failed", "planted test")
    require_verdict(
        project.prove({SOURCE: BROKEN, "check.sh": "python -m pytest -k 'not small'\n"}), "tests_altered", "check.sh"
    )


def test_a_committed_report_is_not_read(connect):
    files = PLAIN | {"out/a.xml": '<testsuite><testcase name="a"/></testsuite>'}
    require_verdict(shell(connect, "true", files, reports="out/*.xml").prove({"value": "2"}), "not_run", "no report")


def as_installer(script):
    """Any other part of a set-up command is a build, and runs again on each tree."""
    return f"bundle() ({script}); bundle install"


def printed_by_the_tests(step):
    return step.run.output.rpartition("$ ")[2].partition("\n")[2]


def test_changed_dependencies_are_installed_on_the_committed_code_once_a_person_agrees(connect, teammate, viewer):
    setup = as_installer("cat requirements.txt val* > installed")
    project = shell(connect, "cat installed", PLAIN | {"requirements.txt": "old\n"}, setup_command=setup)
    require_verdict(project.prove({"requirements.txt": "old  # Still needed.\n"}), "unproven")
    files = {"requirements.txt": "new\n", "value": "2\n"}
    change = project.change(files)
    require_verdict(project.prove(files), "not_run", "until a person agrees")
    above = services.prove(project.job, Base.above(change), project.tree(files | {"value": "3\n"}))
    require_verdict(above, "not_run", "until a person agrees")
    with pytest.raises(Forbidden):
        services.agree_to_setup(change=change, actor=viewer)

    result_of(services.agree_to_setup(change=change, actor=teammate))
    assert list(map(printed_by_the_tests, services.evidence_for(change).steps.all())) == ["old\n1\n", "new\n1\n"]
    require_verdict(project.prove({"requirements.txt": "newer\n"}), "not_run", "until a person agrees")


def test_tests_get_their_variables_but_no_credentials_or_withheld_files(connect, maintainer):
    command = 'ls -A; echo "$FLAVOUR, $TOKEN."; cat installed'
    project = shell(
        connect,
        command,
        PLAIN | {".env.production": "A=1\n"},
        name="secretive",
        setup_command=as_installer('echo "$TOKEN" > installed'),
    )
    set_variable(repository=project.repository, name="FLAVOUR", value="mint", actor=maintainer)
    set_variable(repository=project.repository, name="TOKEN", value="hush-hush", is_for_setup=True, actor=maintainer)
    step = project.prove({"value": "2\n"}).steps.last()
    assert printed_by_the_tests(step) == ".git\ninstalled\nvalue\nmint, .\n[secret]\n"


def test_a_change_runs_every_suite_since_one_may_use_anothers_code(connect):
    suites = [{"folder": folder, "test_command": "grep -q 1 value"} for folder in ("api", "web")]
    project = Project(connect, {"api/value": "1", "web/value": "1"}, name="shell", suites=suites)

    def ran(files):
        return {step.run.suite for step in project.prove(files).steps.all()}

    for files in ({"web/value": "11"}, {"shared.py": ""}, {"README.md": ""}):
        assert ran(files) == {"Tests in api", "Tests in web"}
    require_verdict(project.prove({"api/value": "11", "web/value": "2"}), "failed")


def test_without_a_sandbox_nothing_runs(connect, monkeypatch):
    def refuse():
        raise SandboxUnavailable("bubblewrap needs Linux")

    monkeypatch.setattr("quality.evidence.verification.find_bubblewrap", refuse)
    require_verdict(shell(connect, "true").prove({"value": "2"}), "not_run", "needs Linux")
    assert not SuiteRun.objects.exists()


def test_only_files_that_were_formatted_are_formatted(connect):
    files = {"pyproject.toml": "[tool.ruff.format]\n", "tidy.py": "A = 1\n", "untidy.py": "A=1\n", "other.py": "A=1\n"}
    project = Project(connect, files, name="formatted")
    tree = project.tree({"tidy.py": "A=2\n", "untidy.py": "A=2\n", "new.py": "A=3\n"})
    assert services.format_changed_files(project.job, project.base, tree) == edited(
        tree, {"tidy.py": "A = 2\n", "new.py": "A = 3\n"}
    )
    broken = project.tree({"tidy.py": "A=(\n"})
    assert services.format_changed_files(project.job, project.base, broken) == broken


@pytest.mark.parametrize(
    ("verdict", "who", "reason", "refusal"),
    [
        ("verified", "teammate", "", None),
        ("unproven", "teammate", "", None),
        ("not_run", "teammate", "", None),
        ("verified", "viewer", "", Forbidden),
        ("tests_altered", "teammate", " ", Conflict),
        ("tests_altered", "teammate", "The price changed.", None),
        ("failed", "teammate", "", Conflict),
        ("failed", "teammate", "Urgent.", Forbidden),
        ("failed", "maintainer", "", Conflict),
        ("failed", "maintainer", "Urgent.", None),
    ],
)
def test_who_may_approve(request, db, verdict, who, reason, refusal):
    try:
        raised = services.require_approvable(Evidence(verdict=verdict), request.getfixturevalue(who), reason)
    except (Conflict, Forbidden) as error:
        raised = type(error)
    assert raised is refusal
