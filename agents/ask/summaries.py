"""Quotes for the map's missing summaries, and writes them."""

from collections.abc import Collection, Sequence
from typing import Any

from agents.ask.replies import read_summary
from agents.context.models import MapSummary
from agents.context.summaries import ARCHITECTURE, Subject, architecture_parts, subjects_of
from agents.gateway.activities import Activity
from agents.gateway.billing.spending import Quote, quote, spent_on_run
from agents.gateway.calls import ask, run_for
from agents.gateway.prompt import Part, Prompt
from agents.prompts import render_prompt
from gitops.mirrors.mirror import Mirror
from gitops.models import Repository
from indexing.codemap.services import map_for
from indexing.languages import outline
from quad.accounts import audit
from quad.jobs.running import RunningJob
from quad.models import Membership, Role
from quad.security.masking import mask

# Of a longer file, the model gets this much of the start, and then only the names that the rest defines.
OPENING_CHARACTERS = 3_000
NAMES_CHARACTERS = 1_000
REPLY_TOKENS = 300
LIKELY_REPLY_TOKENS = 60
CHARACTERS_PER_TOKEN = 4


def missing_summaries(subjects: Sequence[Subject]) -> list[Subject]:
    """Files with the same content share one."""
    return list({subject.digest: subject for subject in subjects if not subject.summary}.values())


def quote_summaries(member: Membership, subjects: Sequence[Subject]) -> Quote | None:
    most = OPENING_CHARACTERS + NAMES_CHARACTERS
    characters = sum(len(_instructions(subject).text) + min(subject.size, most) for subject in subjects)
    return quote(
        member,
        Activity.SUMMARIZE,
        input_tokens=characters // CHARACTERS_PER_TOKEN,
        output_tokens=LIKELY_REPLY_TOKENS * len(subjects),
    )


def write_summaries(job: RunningJob, repository: Repository, quoted: Collection[str]) -> dict[str, Any]:
    """Only what was quoted for is bought. Each file has a call of its own, so its summary can reveal no other."""
    run, written = run_for(job, repository=repository), 0
    for subject in missing_summaries(subjects_of(repository)):
        if subject.digest not in quoted:
            continue
        prompt = Prompt.of([_instructions(subject)], _material(repository, subject))
        reply = ask(job, run, subject.digest, Activity.SUMMARIZE, prompt, max_tokens=REPLY_TOKENS)
        if summary := read_summary(mask(reply.text)):
            with job.writing():
                MapSummary.objects.get_or_create(
                    repository=repository, digest=subject.digest, defaults={"text": summary}
                )
            written += 1
        else:
            job.report(f"The reply for {subject.path or 'the architecture'} could not be used, so it has no summary")
    return {"written": written, **spent_on_run(run).as_data()}


def remove_summaries(*, repository: Repository, actor: Membership) -> None:
    actor.require(Role.MAINTAINER)
    MapSummary.objects.filter(repository=repository).delete()
    audit.record(actor, "Removed the map's summaries", repository)


def _instructions(subject: Subject) -> Part:
    name = "summarize_architecture" if subject.path == ARCHITECTURE else "summarize_file"
    return Part(render_prompt(name), "instructions", is_stable=True)


def _material(repository: Repository, subject: Subject) -> list[Part]:
    tree = Mirror(repository).tree(repository.head_commit)
    if subject.path == ARCHITECTURE:
        return architecture_parts(repository, map_for(repository), tree)
    return [Part(f"## {subject.path}\n{abridged(subject.path, tree[subject.path])}", "code", subject.path)]


def abridged(path: str, source: bytes) -> str:
    """A long file loses its imports, which would fill the opening, and keeps only the names of what comes later."""
    text = mask(source.decode(errors="replace"), path)
    if len(text) <= OPENING_CHARACTERS + NAMES_CHARACTERS:
        return text
    found = outline(path, source)
    imports = {imported.line for imported in found.imports}
    lines = [line for number, line in enumerate(text.split("\n"), 1) if number not in imports and line.strip()]
    opening = "\n".join(lines)[:OPENING_CHARACTERS]
    names = dict.fromkeys(symbol.name for symbol in sorted(found.symbols, key=lambda symbol: bool(symbol.parent)))
    later = ", ".join(name for name in names if not name.startswith("_") and name not in opening)
    return f"{opening}\n… It also defines: {mask(later)[:NAMES_CHARACTERS]}" if later else opening
