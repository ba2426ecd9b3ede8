import pytest
from django.urls import reverse

from agents.loop.steering import send_message, stop_and_keep
from agents.loop.workspace import Workspace
from agents.pipelines.tasks import start_implementation
from gitops.drafts.services import draft_on, tree_of_draft, write_file
from gitops.models import EditorDraft
from quad.jobs.services import resume_job
from tests.agents.loop.shop import FIFTY, RED
from tests.support.jobs import finish, result_of
from tests.support.remotes import FIX
from tests.support.replies import FIX_SHIPPING, calls, create, done, edit_files, last_results

pytestmark = pytest.mark.slow

WRITES, ASKS = calls(edit_files(FIX_SHIPPING, FIFTY)), calls(("ask", {"question": "Shall I go on?"}))


@pytest.fixture
def job(model, ticket, teammate):
    return start_implementation(ticket=ticket, actor=teammate)


@pytest.fixture
def during_the_first_edit(monkeypatch):
    def arrange(action):
        report = Workspace.report_change

        def act_once(*arguments):
            monkeypatch.setattr(Workspace, "report_change", report)
            action()
            return report(*arguments)

        monkeypatch.setattr(Workspace, "report_change", act_once)

    return arrange


def test_a_message_reaches_the_model_even_as_it_finishes_and_keeps_its_place(
    job, model, teammate, during_the_first_edit
):
    during_the_first_edit(lambda: send_message(job=job, actor=teammate, text="Add a news entry."))
    model.reply(
        "implement", calls(edit_files(FIX_SHIPPING), done()), 401, calls(edit_files(create("NEWS", "x")), done())
    )
    assert finish(job).state == "failed"
    send_message(job=resume_job(job=job, actor=teammate), actor=teammate, text="Keep it short.")

    assert len(result_of(job)["suggestion"]["files"]) == 2
    told = last_results(model.calls[2])
    assert told.index("Not handed over yet") < told.index("Add a news entry.") < told.index("Keep it short.")


def test_stopping_keeps_the_work_verifies_it_and_buys_nothing_more(job, model, teammate, during_the_first_edit):
    during_the_first_edit(lambda: stop_and_keep(job=job, actor=teammate))
    model.reply("*", calls(edit_files(*RED["files"]), ("run", {"command": "touch late"})))

    data = result_of(job)

    assert (len(model.calls), len(data["suggestion"]["files"]), data["evidence"]["verdict"]) == (1, 2, "failed")
    assert "stopped the agent" in data["suggestion"]["explanation"]


def test_a_waiting_job_can_be_stopped_through_the_api(job, model, api, api_as, viewer):
    model.reply("implement", WRITES, ASKS)
    assert finish(job).state == "waiting"
    api_as(viewer).refusal(403, f"/api/jobs/{job.pk}/stop")
    api.refusal(400, f"/api/jobs/{job.pk}/messages", message=" ")

    api.post(f"/api/jobs/{job.pk}/stop")

    assert finish(job).state == "done", job.question
    assert job.result["evidence"]["verdict"] == "verified"
    api.refusal(409, f"/api/jobs/{job.pk}/messages", message="Too late.")


def test_a_job_that_was_stopped_with_nothing_can_be_tried_again(job, model, teammate):
    model.reply("implement", calls(edit_files(FIX_SHIPPING), done()))
    stop_and_keep(job=job, actor=teammate)
    assert (finish(job).error["code"], model.calls) == ("no_change", [])
    assert result_of(resume_job(job=job, actor=teammate))["message_id"]


def test_the_work_opens_in_the_editor_but_overwrites_no_edit(job, model, teammate, maintainer, client_as, repository):
    model.reply("implement", WRITES, ASKS)
    finish(job)
    url = reverse("agents:edit_work", args=["acme", job.pk])
    write_file(own := draft_on(maintainer, repository), "README.md", b"Mine\n")

    assert [client_as(teammate).post(url).status_code for _ in range(2)] == [302, 302]
    assert client_as(maintainer).post(url).status_code == 409

    assert FIX.encode() in tree_of_draft(EditorDraft.objects.get(user=teammate.user))["shop/shipping.py"]
    assert [file.path for file in own.files.all()] == ["README.md"]


def test_an_answer_is_read_before_the_work_is_handed_over_and_its_log_is_trimmed(job, model, teammate):
    both = calls(edit_files(FIX_SHIPPING), ("ask", {"question": "Is there a log?"}), done())
    model.reply("implement", both, calls(done()))
    log = "\n".join(f"line {number} of {number:x} is {'long ' * 10}" for number in range(1000))

    result_of(resume_job(job=finish(job), actor=teammate, answer=log))

    told = last_results(model.calls[-1])
    assert ("Not handed over yet" in told, "Shortened" in told, len(told) < 6000) == (True, True, True)


def test_a_message_is_sent_again_when_the_job_starts_afresh(job, model, teammate):
    send_message(job=job, actor=teammate, text="Mind the tax.")
    model.reply("implement", calls(done()), calls(edit_files(FIX_SHIPPING), done()))
    assert finish(job).error["code"] == "no_change"
    result_of(resume_job(job=job, actor=teammate))
    assert ["Mind the tax." in call.prompt for call in model.calls] == [True, True]
