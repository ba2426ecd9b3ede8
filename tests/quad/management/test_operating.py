"""What an operator relies on: guards on every page, logs, pruning and the doctor."""

import errno
import json
import logging
import os
import time
from datetime import timedelta

import pytest
from django.core.cache import caches
from django.db import OperationalError
from django.utils import timezone

from agents.gateway.health import check_providers
from agents.gateway.models import Operation, StoredReply, Transcript
from agents.gateway.tasks import remove_old_prompts
from gitops.mirrors.mirror import Mirror
from quad.core.caches import prune_caches
from quad.core.health import Health
from quad.jobs.models import Job, JobEvent, Queue, State
from quad.jobs.registry import SCHEDULES, job_kind
from quad.jobs.services import start_job
from quad.security.log_formatters import JsonFormatter, TextFormatter
from quad.tasks import remove_old_events
from tests.support.instance import Instance
from tests.support.jobs import finish
from tests.support.providers.planted import PLANTED
from tests.support.replies import IMPLEMENT, THE_FIX

FAULTS = {"disk": OSError(errno.ENOSPC, "No space left on device"), "database": OperationalError("It has gone")}


@job_kind("tests.noisy", Queue.BATCH)
def noisy(job):
    logging.getLogger("quad.tests").warning("Using %s", PLANTED[0])
    if fault := FAULTS.get(job.arguments.get("fault")):
        raise fault


def run_noisy(member, **arguments):
    return finish(start_job(noisy, by=member, title="Make a noise", subject="noise", **arguments))


def test_the_deployment_checks_are_clean_behind_tls():
    checked = Instance().run("check", "--deploy", "--fail-level", "WARNING", QUAD_URL="https://quad.example.com")
    assert checked.returncode == 0, checked.stderr


def test_pages_allow_only_their_own_scripts(client_as, teammate, client):
    for response in (client.get("/sign-in"), client_as(teammate).get("/o/acme/inbox"), client.get("/no-such-page")):
        assert "script-src 'self'" in response.headers["Content-Security-Policy"].split("; ")


def test_one_person_over_the_request_limit_does_not_hold_up_another(client_as, teammate, viewer, settings, monkeypatch):
    settings.MAX_PAGE_REQUESTS_PER_MINUTE = 2
    caches["local"].clear()
    monkeypatch.setattr(time, "time", lambda now=time.time(): now)  # noqa: B008 - the minute must not turn
    hasty = client_as(teammate)
    *allowed, refused = (hasty.get("/o/acme/inbox") for _ in range(3))
    assert [response.status_code for response in (*allowed, refused)] == [200, 200, 429]
    assert "QUAD_MAX_PAGE_REQUESTS_PER_MINUTE" in refused.text
    assert 0 < int(refused.headers["Retry-After"]) <= 60
    assert client_as(viewer).get("/o/acme/inbox").status_code == 200


def test_a_log_line_names_its_job_and_hides_secrets(teammate, caplog):
    caplog.handler.setFormatter(JsonFormatter())
    job = run_noisy(teammate)
    line = json.loads(caplog.text)
    assert (line["job_id"], line["level"], line["message"][:6]) == (str(job.pk), "WARNING", "Using ")

    caplog.handler.setFormatter(TextFormatter())
    job = run_noisy(teammate)
    assert f"WARNING job={job.pk} Using " in caplog.text
    assert PLANTED[0] not in caplog.text


def test_a_full_disk_is_named_and_a_lost_database_is_tried_three_times(transactional_db, teammate):
    assert run_noisy(teammate, fault="disk").error["code"] == "disk_full"
    job = run_noisy(teammate, fault="database")
    assert (job.error["code"], job.attempt) == ("database_failed", 3)


@pytest.mark.parametrize(
    ("days", "state", "kept"),
    [(29, State.DONE, "prompts events"), (31, State.DONE, "events"), (91, State.DONE, ""), (91, State.WAITING, "all")],
)
def test_old_prompts_and_events_are_pruned_but_costs_stay(api, model, ticket, days, state, kept):
    model.reply("implement", THE_FIX)
    api.post(IMPLEMENT, ticket_id=ticket.key)
    then = timezone.now() - timedelta(days=days)
    Operation.objects.update(created_at=then)
    Job.objects.update(state=state, finished_at=then if state == State.DONE else None)
    for prune in (remove_old_prompts, remove_old_events):
        assert f"{prune.__module__}.{prune.__name__}" in SCHEDULES
        prune()
    assert Transcript.objects.exists() == StoredReply.objects.exists() == (kept in ("prompts events", "all"))
    assert JobEvent.objects.exists() == bool(kept)
    assert Operation.objects.get().cost_usd > 0


def test_only_the_caches_of_a_repository_that_has_gone_are_pruned(connect, repository):
    gone = connect({"a.txt": "a"}, name="gone")
    folders = [Mirror(one).folder for one in (repository, gone)]
    gone.delete()
    for folder in folders:
        folder.mkdir(exist_ok=True)
        os.utime(folder, (0, 0))
    prune_caches()
    assert [folder.exists() for folder in folders] == [True, False]


@pytest.mark.parametrize(
    ("status", "health", "words"),
    [(200, Health.OK, "answers"), (401, Health.PROBLEM, "refuses its key"), (403, Health.WARNING, "list no models")],
)
def test_the_doctor_asks_each_provider_for_free(model, status, health, words):
    model.listing_status = status
    (finding,) = check_providers()
    assert (finding.health, bool(finding.remedy)) == (health, health != Health.OK)
    assert words in finding.text
    assert (model.listings[0][0], model.calls) == ("/v1/models", [])


def test_the_doctor_names_a_provider_that_does_not_answer(model):
    model.__exit__()
    (finding,) = check_providers()
    assert finding.health == Health.PROBLEM
    assert f"does not answer at {model.url}" in finding.text
