import pytest

from agents.chat.threads import streamed_text
from agents.editor.console import suggested_command
from quality.environments.dotenv_files import PLACEHOLDER
from quality.runners.suite import Suite
from quality.suites.services import set_variable


def test_a_command_sees_the_draft_but_cannot_change_it_or_see_withheld_values(connect, desk_at):
    desk = desk_at(connect({"a.txt": "old\n", ".env": "MODE=private\n"}))
    desk.edit("a.txt", "old", "drafted")

    job = desk.job("run", command="cat a.txt .env; ls -A; echo spoilt > a.txt; echo é >&2; exit 3")

    assert (job.result["exit_code"], streamed_text(job.pk)) == (
        3,
        f"drafted\nMODE={PLACEHOLDER}\n.env\n.git\na.txt\né\n",
    )
    assert desk.text("a.txt") == "drafted\n"


def test_a_variable_is_there_but_never_shown_even_in_halves(desk, repository, maintainer):
    repository.suite_settings.create(test_command="true")
    set_variable(repository=repository, name="KEY", value="first half9 second7", actor=maintainer)

    job = desk.job("run", command='printf "%s" "is ${KEY% *} "; sleep 0.5; echo "${KEY##* } ${#KEY}"')

    assert streamed_text(job.pk).endswith(" 19\n")
    assert not any("half9" in event.message or "second7" in event.message for event in job.events.all())


def test_long_output_keeps_its_head_and_tail(desk, settings):
    settings.MAX_TEST_OUTPUT_BYTES = 2000

    job = desk.job("run", command="seq 20000")

    output = streamed_text(job.pk)
    assert output.startswith("1\n2\n")
    assert output.endswith("19999\n20000\n")
    assert sum(len(event.message) for event in job.events.all()) < 4000


def test_a_failed_set_up_shows_its_log(desk, repository):
    repository.suite_settings.create(setup_command="echo No such package; exit 1", test_command="true")

    job = desk.job("run", command="ls")

    assert "set-up step failed" in job.error["message"]
    assert streamed_text(job.pk) == "No such package\n"


def test_one_command_runs_at_a_time_and_an_empty_one_is_refused(desk):
    first = desk.post("run", command="echo one")

    assert desk.post("run", command="echo two") == first
    desk.post("run", 400, command=" ")


@pytest.mark.parametrize(
    ("command", "suggested"),
    [("python -m pytest --junitxml={report}", "python -m pytest"), ("go test -json ./...", "go test -json ./...")],
)
def test_the_suggested_command_writes_no_report(command, suggested):
    assert suggested_command(Suite("", None, "", command)) == suggested
