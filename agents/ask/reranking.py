"""One call that puts the search's candidates in a better order."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from agents.ask.questions import QuestionContext
from agents.ask.replies import read_ranking
from agents.ask.sources import heading_of, masked_lines
from agents.gateway.activities import Activity
from agents.gateway.prompt import Part, Prompt
from agents.prompts import render_prompt
from indexing.search.previews import preview
from indexing.search.services import Excerpt, FileResult

CANDIDATES = 30
LINES_SHOWN = 5
FALLBACK = "The results keep the order that search gave them."


def rerank(inquiry: QuestionContext, excerpts: Sequence[Excerpt], query: str) -> list[Excerpt]:
    """Those that the model prefers, best first."""
    candidates = excerpts[:CANDIDATES]
    if len(candidates) < 2:
        return []
    glimpses = [_glimpse(inquiry, number, excerpt, query) for number, excerpt in enumerate(candidates, 1)]
    instructions = Part(render_prompt("rerank"), "instructions", is_stable=True)
    prompt = Prompt.of([instructions], [*glimpses, inquiry.question.as_brief_part()])
    positions = inquiry.side_call(Activity.RERANK, prompt, partial(read_ranking, count=len(candidates)), FALLBACK)
    return [candidates[position] for position in positions or []]


def with_first(files: Sequence[FileResult], preferred: Sequence[Excerpt]) -> list[FileResult]:
    """Move these excerpts, and their files, to the front. The rest keep their order."""

    def place(excerpt: Excerpt) -> int:
        return preferred.index(excerpt) if excerpt in preferred else len(preferred)

    reordered = [replace(file, excerpts=sorted(file.excerpts, key=place)) for file in files]
    return sorted(reordered, key=lambda file: place(file.excerpts[0]))


def _glimpse(inquiry: QuestionContext, number: int, excerpt: Excerpt, query: str) -> Part:
    """The first line, which names a definition, and the lines that match best."""
    lines = [text for line in masked_lines(inquiry, excerpt) if (text := line.strip())]
    matching = preview(replace(excerpt, text="\n".join(lines)), query, length=LINES_SHOWN).lines
    text = "\n".join([f"## {number}. {heading_of(inquiry, excerpt)}", *dict.fromkeys([*lines[:1], *matching])])
    return Part(text, "code", excerpt.path, is_optional=True)
