"""Sees a replay through from the command line, whether or not QUAD is running."""

import threading
import time
from collections.abc import Callable

from django.db import connection

from agents.replay.models import Replay
from quad.jobs.models import JobEvent, State
from quad.jobs.runner import run_job
from quad.jobs.scheduler import sweep
from quad.jobs.services import cancel_job
from quad.models import Membership

POLL_SECONDS = 0.5


def _work_on(job_id: str) -> None:
    """If one of QUAD's workers has claimed the job first, this returns at once."""
    try:
        run_job(job_id)
    finally:
        connection.close()


def follow(replay: Replay, actor: Membership, show: Callable[[str], None]) -> None:
    """Return when it has finished or stopped. An interrupt stops it, so that nothing is spent unseen."""
    events = JobEvent.objects.filter(job__subject=replay.job_subject, kind=JobEvent.Kind.STEP)
    seen, shown_job, worker = events.values_list("pk", flat=True).last() or 0, None, threading.Thread()
    try:
        while True:
            replay.refresh_from_db()
            for event in events.filter(pk__gt=seen).select_related("job"):
                if event.job != shown_job:
                    show(event.job.title)
                show(f"  {event.message.splitlines()[0][:200] if event.message else ''}")
                seen, shown_job = event.pk, event.job
            if not (replay.job and replay.is_running):
                break
            if not worker.is_alive():
                sweep()  # An earlier command may have been killed.
                if replay.job.state == State.QUEUED:
                    worker = threading.Thread(target=_work_on, args=[str(replay.job.pk)])
                    worker.start()
            time.sleep(POLL_SECONDS)
    except KeyboardInterrupt:
        connection.close()  # It may have been in the middle of a query.
        replay.refresh_from_db()
        if replay.job and replay.is_running:
            cancel_job(job=replay.job, actor=actor)
        show("Stopped. The same command goes on from here.")
        raise
    finally:
        if worker.is_alive():
            worker.join()
