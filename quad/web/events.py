"""A job's stored events, as server-sent events. A dropped connection resumes from the last id that it saw."""

import json
from collections.abc import AsyncIterator
from functools import partial
from uuid import UUID

from quad.jobs.models import WORKING, Job, JobEvent
from quad.jobs.wakeups import query_and_release, watching


def _read(job_id: UUID, after: int) -> tuple[str | None, list[JobEvent]]:
    # The state is read first, so that a job which has ended cannot have events left unsent.
    state = Job.objects.filter(pk=job_id).values_list("state", flat=True).first()
    return state, list(JobEvent.objects.filter(job_id=job_id, pk__gt=after))


async def job_events(job_id: UUID, after: int) -> AsyncIterator[str]:
    async with watching(job_id) as watch:
        while True:
            state, events = await query_and_release(partial(_read, job_id, after))
            for event in events:
                after = event.pk
                yield f"id: {event.pk}\nevent: {event.kind}\ndata: {json.dumps(event.message)}\n\n"
            if state not in WORKING:
                yield f"event: end\ndata: {json.dumps(state)}\n\n"
                return
            yield ": still working\n\n"
            await watch.changed()
