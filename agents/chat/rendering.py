"""A thread's messages as a page shows them, and an answer's HTML as it grows."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from itertools import takewhile
from uuid import UUID

from django.db.models import Prefetch, Q, QuerySet
from django.utils.html import format_html
from django.utils.safestring import SafeString

from agents.chat.links import Linker
from agents.chat.models import ChatMessage, Conversation
from agents.chat.replies import words_before_json
from agents.chat.threads import streamed_text
from quad.core.markdown import render_markdown
from quad.jobs.models import JobEvent
from quad.jobs.wakeups import query_and_release, watching
from quality.evidence.models import Evidence
from tickets.selectors.references import references_in

# A long answer takes longer to render, so it is sent less often.
LONG_HTML = 8000
REST_PER_RENDER = 2


@dataclass(frozen=True)
class RenderedMessage:
    message: ChatMessage
    text: str
    html: SafeString
    # The model is writing something for the server, such as an edit, which is not shown as it comes.
    is_writing_json: bool = False
    evidence: Evidence | None = None
    selection: SafeString | None = None  # The place of the lines that went with a question.


def _selected_place(message: ChatMessage) -> SafeString | None:
    if not (selection := message.selection):
        return None
    first, last = selection["first"], selection["last"]
    return format_html("<code>{}:{}</code>", selection["path"], first if first == last else f"{first}-{last}")


def show(conversation: Conversation, messages: QuerySet[ChatMessage]) -> list[RenderedMessage]:
    """In the order of the thread, in a number of queries that does not grow with it."""
    steps = Prefetch("job__events", JobEvent.objects.filter(kind=JobEvent.Kind.STEP), to_attr="steps")
    loaded = messages.select_related("author", "job", "operation", "change", "proposal").prefetch_related(steps)
    rows = sorted(loaded, key=lambda message: message.position)
    changes = [message.change for message in rows if message.change]
    judged = Q(pk__in=[])
    for change in changes:
        judged |= Q(repository=change.repository_id, base_tree=change.base_tree, tree=change.tree)
    verdicts = {(one.base_tree, one.tree): one for one in Evidence.objects.filter(judged, is_final=True)}
    shown, linker = [], Linker(conversation)
    keys = references_in((message.text for message in rows), conversation.repository.organization)
    commits = {message.position: message.commit for message in rows}
    for message in rows:
        if message.job_id and (message.is_being_written or (message.was_stopped and not message.text)):
            words = words_before_json(so_far := streamed_text(message.job_id))
            shown.append(RenderedMessage(message, words, render_markdown(words), is_writing_json=words != so_far))
        else:
            evidence = verdicts.get((message.change.base_tree, message.change.tree)) if message.change else None
            commit = message.commit or commits.get(message.position + 1, "")  # A question goes by its answer.
            html, place = linker.with_links(render_markdown(message.text, keys), commit), _selected_place(message)
            selection = place and linker.with_links(place, commit)
            shown.append(RenderedMessage(message, message.text, html, evidence=evidence, selection=selection))
    return shown


async def html_as_it_grows(job_id: UUID, render: Callable[[], tuple[str, bool]]) -> AsyncIterator[str]:
    """Server-sent events, each with how many lines of the HTML stay and the lines after those.

    `render` gives the HTML and whether it may change again.
    """
    sent: list[str] = []
    async with watching(job_id) as watch:
        while True:
            started = time.monotonic()
            html, is_live = await query_and_release(render)
            took, lines = time.monotonic() - started, html.split("\n")
            same = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(sent, lines, strict=False))))
            yield f"data: {json.dumps([same, lines[same:]])}\n\n" if lines != sent else ": still working\n\n"
            sent = lines
            if not is_live:
                return
            await asyncio.sleep(REST_PER_RENDER * took if len(html) > LONG_HTML else 0)
            await watch.changed()
