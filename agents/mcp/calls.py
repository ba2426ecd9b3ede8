"""Who is calling, and how a call reaches the database."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from asgiref.sync import ThreadSensitiveContext
from django.http import HttpRequest

from quad.core.absolute_urls import absolute_url
from quad.jobs.wakeups import query_and_release
from quad.models import Membership

T = TypeVar("T")


@dataclass(frozen=True)
class Caller:
    member: Membership
    request: HttpRequest

    def link(self, path: str) -> str:
        return absolute_url(path, self.request)


async def in_thread(work: Callable[[], T]) -> T:
    """In a thread of its own, as a page has. The thread and its connection are given up when the work ends."""

    async def run() -> T:
        async with ThreadSensitiveContext():
            return await query_and_release(work)

    return await asyncio.shield(run())  # A thread cannot be cancelled, so a client that hangs up must not try to.
