"""Long polling: a request waits here for its job, holding neither a worker nor a database connection."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.utils.decorators import async_only_middleware
from rest_framework import serializers
from rest_framework.response import Response

from quad.api.envelope import json_answer
from quad.jobs.models import Job, State
from quad.jobs.wakeups import query_and_release, watching


class AcceptedSerializer(serializers.Serializer[None]):
    job_id = serializers.UUIDField()


class JobResponse(Response):
    """Return this from a view. It is sent as it is only if the caller will not wait, or the job outlasts the wait."""

    def __init__(self, job: Job) -> None:
        super().__init__({"job_id": job.pk}, status=202, headers={"Location": f"/api/jobs/{job.pk}"})
        self.job_id = job.pk


def _outcome(job: Job) -> JsonResponse:
    if job.state == State.FAILED:
        return json_answer(job.error | {"job_id": job.pk}, job.error_status or 500)
    if job.state == State.CANCELLED:
        return json_answer({"code": "cancelled", "message": "The job was cancelled.", "job_id": job.pk}, 409)
    return json_answer(job.result)


async def wait_until_settled(job_id: UUID) -> Job | None:
    with suppress(TimeoutError):
        async with asyncio.timeout(settings.API_WAIT_SECONDS), watching(job_id) as watch:
            while (job := await query_and_release(lambda: Job.objects.get(pk=job_id))).is_working:
                await watch.changed()
            return job
    return None


async def _settle(request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
    if not isinstance(response, JobResponse) or "respond-async" in request.headers.get("Prefer", "").lower():
        return response
    job = await wait_until_settled(response.job_id)
    return _outcome(job) if job else response


@async_only_middleware
def wait_for_jobs(get_response: Callable[[HttpRequest], Any]) -> Callable[[HttpRequest], Any]:
    async def middleware(request: HttpRequest) -> HttpResponseBase:
        return await _settle(request, await get_response(request))

    return middleware
