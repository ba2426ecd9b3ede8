import asyncio
import threading
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone
from django_q.models import OrmQ

from quad.api.long_polling import wait_until_settled
from quad.core.errors import Conflict
from quad.jobs import scheduler
from quad.jobs.models import Job, Queue, State
from quad.jobs.registry import KINDS, job_kind
from quad.jobs.runner import beat, run_job
from quad.jobs.running import Postponed
from quad.jobs.services import cancel_job, resume_job, start_job
from quad.web.events import job_events
from tests.support.jobs import finish, result_of, steps_of


@pytest.fixture
def start(teammate):
    def start(handler, **options):
        return start_job(
            job_kind("tests.job", Queue.BATCH)(handler), by=teammate, title="Test", subject="test", **options
        )

    yield start
    KINDS.pop("tests.job", None)


def test_a_job_that_is_delivered_twice_runs_once(start):
    runs = []
    job = start(lambda job: runs.append(job.arguments) or {"answer": 42}, text="a\0b")
    run_job(job.pk)
    run_job(job.pk)
    assert result_of(job) == {"answer": 42}
    assert runs == [{"text": "a\ufffdb"}]


def test_the_task_is_rolled_back_with_the_change_that_asked_for_it(start):
    with transaction.atomic():
        start(lambda job: None)
        assert OrmQ.objects.get().key == "batch"
        transaction.set_rollback(True)
    assert not OrmQ.objects.exists()


def test_asking_again_joins_the_unfinished_job(start):
    first = start(lambda job: None, unique_key="one")
    assert start(lambda job: None, unique_key="one") == first
    finish(first)
    assert start(lambda job: None, unique_key="one") != first


def test_a_cancelled_job_can_write_nothing_more(start, teammate):
    def handler(job):
        cancel_job(job=job.row, actor=teammate)
        job.report("Too late")

    job = finish(start(handler))
    assert (job.state, steps_of(job)) == (State.CANCELLED, ["Cancelled by Teammate"])


def test_a_stalled_worker_cannot_overwrite_its_successor(start):
    def handler(job):
        if job.row.attempt == 1:
            Job.objects.update(heartbeat_at=timezone.now() - timedelta(minutes=5))
            scheduler.sweep()
            run_job(job.id)
        return {"attempt": job.row.attempt}

    assert result_of(start(handler)) == {"attempt": 2}


def test_a_job_that_keeps_killing_its_worker_fails_with_a_reason(start):
    job = start(lambda job: None)
    for _ in range(scheduler.MAX_CRASHES):
        Job.objects.update(state=State.RUNNING, worker="dead")
        scheduler.release_jobs_of("dead")
    assert finish(job).error["code"] == "worker_died"


def test_a_job_waits_for_an_answer_and_goes_on_with_it(start, api):
    job = finish(start(lambda job: {"colour": job.ask("colour", "Which colour?")}))
    held = api.get(f"/api/jobs/{job.pk}")
    assert (held["state"], held["result"]["waiting"], held["result"]["question"]) == ("waiting", True, "Which colour?")

    api.post(f"/api/jobs/{job.pk}/resume", answer="blue")

    assert result_of(job) == {"colour": "blue"}
    assert "nothing to continue" in api.refusal(409, f"/api/jobs/{job.pk}/resume")["message"]
    assert "already ended" in api.refusal(409, f"/api/jobs/{job.pk}/cancel")["message"]


def test_a_postponed_job_is_dispatched_again_when_it_is_due(start):
    def handler(job):
        raise Postponed(60, "Rate limited")

    job = finish(start(handler))
    OrmQ.objects.all().delete()
    scheduler.sweep()
    assert (job.state, OrmQ.objects.count(), steps_of(job)) == (State.QUEUED, 0, ["Rate limited"])

    Job.objects.update(run_after=timezone.now())
    scheduler.sweep()
    scheduler.sweep()
    assert OrmQ.objects.count() == 1


def test_a_job_can_move_to_the_other_queue(start):
    job = finish(start(lambda job: job.move_to(Queue.INTERACTIVE)))
    assert (job.state, job.queue, job.attempt) == (State.DONE, Queue.INTERACTIVE, 2)


def test_a_failure_keeps_its_message_and_can_be_tried_again(start, teammate):
    def handler(job):
        if job.row.attempt == 1:
            raise Conflict("Not now.", code="busy")

    job = finish(start(handler))
    assert (job.error, job.error_status) == ({"code": "busy", "message": "Not now."}, 409)
    assert finish(resume_job(job=job, actor=teammate)).state == State.DONE


def test_a_bug_in_a_job_is_logged_and_not_shown(start, caplog):
    job = finish(start(lambda job: 1 / 0))
    assert job.error["code"] == "internal_error"
    assert "ZeroDivision" not in job.error["message"]
    assert "ZeroDivision" in caplog.text


def test_health_needs_a_heartbeat_from_both_queues(db, client, monkeypatch):
    for queue, status in ((Queue.BATCH, 503), (Queue.INTERACTIVE, 200)):
        monkeypatch.setenv("QUAD_WORKER_ID", queue)
        beat(queue)
        assert client.get("/healthz").status_code == status


def in_a_worker(job):
    def work():
        run_job(job.pk)
        connection.close()

    worker = threading.Timer(0.2, work)
    worker.start()
    return worker


@pytest.mark.django_db(transaction=True)
def test_events_stream_live_and_resume_after_the_last_one_seen(start):
    async def collect(after):
        return [message async for message in job_events(job.pk, after) if not message.startswith(":")]

    job = start(lambda job: job.report("One\nline") or job.stream("two"))
    worker = in_a_worker(job)
    events = asyncio.run(collect(0))
    worker.join()

    first = job.events.first().pk
    assert events[0] == f'id: {first}\nevent: step\ndata: "One\\nline"\n\n'
    assert events[-1] == 'event: end\ndata: "done"\n\n'
    assert asyncio.run(collect(first)) == events[1:]


@pytest.mark.django_db(transaction=True)
def test_a_request_waits_for_its_job_but_not_for_ever(start, settings):
    job = start(lambda job: None)
    settings.API_WAIT_SECONDS = 0.1
    assert asyncio.run(wait_until_settled(job.pk)) is None

    settings.API_WAIT_SECONDS = 60
    worker = in_a_worker(job)
    assert asyncio.run(wait_until_settled(job.pk)).state == State.DONE
    worker.join()
