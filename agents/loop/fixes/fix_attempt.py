"""One fix attempt, in two model calls: diagnose the failure, then write the edits."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from agents.context.guidance import lesson_parts
from agents.context.parts import code_part, context_parts, diff_parts, lines_of, ticket_part
from agents.gateway.activities import Activity
from agents.gateway.prompt import Part, Prompt
from agents.loop.conversation import coding_instructions, write_code
from agents.loop.fixes.diagnosis import Diagnosis, plain_diagnosis, read_diagnosis
from agents.loop.fixes.progress import TestedAttempt
from agents.loop.tools import local_only_files_in, output_part
from agents.prompts import render_prompt
from agents.runs.context import RunContext
from quad.core.errors import OverBudget, QuadError
from quality.lessons.metrics.models import Cause
from quality.lessons.models import Lesson
from quality.lessons.selectors import similar_lessons
from quality.lessons.services import note_uses
from quality.review.drafts import Draft
from quality.sandbox.processes import shorten

# Each of these is multiplied by the number of the fix, or of the failed fixes, so that every attempt sees more.
FAILURES_SHOWN = 4
OUTPUT_CHARACTERS = 2000
WHOLE_FILES = 2
MAP_TOKENS = 1000

MAX_LINES = 400
MAX_NAMED_FILES = 12


@dataclass(frozen=True)
class FixAttempt:
    """The work on one fix. The last attempt of `history` failed its tests."""

    ctx: RunContext
    history: Sequence[TestedAttempt]
    hint: str = ""

    @property
    def number(self) -> int:
        return len(self.history)

    @property
    def red(self) -> TestedAttempt:
        return self.history[-1]

    def diagnose(self) -> Diagnosis:
        """A diagnosis is only advice, so without one the fix goes ahead on the report alone."""
        attempt, evidence = self.red.attempt, self.red.evidence
        if attempt.diagnosis is not None:
            return Diagnosis.model_validate(attempt.diagnosis)
        prompt = self._prompt(render_prompt("diagnose", causes=[one for one in Cause if one != Cause.UNKNOWN]))
        try:
            reply = self.ctx.ask(f"diagnose-{self.number}", 0, Activity.DIAGNOSE, prompt, escalate=self.number - 1)
            diagnosis = read_diagnosis(reply.text, evidence)
        except OverBudget:
            raise
        except QuadError:
            diagnosis = plain_diagnosis(evidence)
        diagnosis.similar_lessons = [lesson.pk for lesson in self._similar_lessons]
        attempt.diagnosis, attempt.cause = diagnosis.model_dump(mode="json"), diagnosis.category
        attempt.derived_from = sorted({*prompt.paths, *self._quoted_files()})
        with self.ctx.job.writing():
            attempt.save(update_fields=["diagnosis", "cause", "derived_from"])
            found = diagnosis.root_cause
            self.ctx.job.report(f"Root cause: {found}" if found else "No usable diagnosis, so fixing from the report")
        return diagnosis

    def write_fix(self, diagnosis: Diagnosis) -> Draft:
        """Only the edits, on top of the failed attempt."""
        advice = render_prompt("fix_diagnosis", diagnosis=diagnosis) if diagnosis.root_cause else ""
        task = [*self._derived(advice, self.red), Part(render_prompt("fix"), "instructions")]
        prompt = self._prompt(coding_instructions(self.ctx), task, [place.path for place in diagnosis.fix.files])
        name, tree = f"fix-{self.number}", self.red.draft.tree
        return write_code(self.ctx, name, Activity.FIX, prompt, tree, escalate=self.number - 1)

    def _quoted_files(self) -> set[str]:
        """The failures' names and messages are kept even where a model may not be shown them."""
        tree, rules = self.red.draft.tree, self.ctx.repository.path_rules
        named = (path for path in tree if path in self._report and not rules.never_send(path))  # No run sees those.
        return {*named, *local_only_files_in(self.ctx, tree, self._whole_report)}

    @cached_property
    def _similar_lessons(self) -> list[Lesson]:
        symptoms = plain_diagnosis(self.red.evidence).what_failed
        lessons = similar_lessons(self.ctx.repository, symptoms, self.ctx.may_send)
        note_uses(self.ctx.job, lessons)
        return lessons

    @cached_property
    def _whole_report(self) -> str:
        """Shortening may drop a file's name and keep its lines."""
        rows = self.red.evidence.failures[: FAILURES_SHOWN * self.number]
        return "\n".join([self._report, *(f"{row.file}\n{row.message}\n{row.output}" for row in rows)])

    @cached_property
    def _report(self) -> str:
        failures, most = self.red.evidence.failures, FAILURES_SHOWN * self.number
        shown = [
            shorten(f"FAILED {row.name}: {row.message}\n{row.output}".strip(), OUTPUT_CHARACTERS * self.number)
            for row in failures[:most]
        ]
        others = [f"Also failing: {', '.join(row.name[:200] for row in failures[most:])}"] if failures[most:] else []
        return "\n\n".join([*shown, *others]) or self.red.evidence.reason

    def _derived(self, text: str, *sources: TestedAttempt) -> list[Part]:
        """What a model said earlier, unless it rests on files that may not be sent."""
        paths = sorted({path for source in sources for path in (*source.attempt.derived_from, *source.draft.seen)})
        is_allowed = text and paths == self.ctx.sendable(paths)
        return [Part(text, "history", derived_from=tuple(paths))] if is_allowed else []

    def _earlier_fixes(self) -> list[Part]:
        parts = []
        for before, after in pairwise(self.history):
            account = render_prompt("fix_earlier", before=before.attempt, after=after.attempt)
            parts += [
                *self._derived(account, before, after),
                *diff_parts(self.ctx, before.draft.tree, after.draft.tree),
            ]
        return parts

    def _prompt(self, instructions: str, closing: Sequence[Part] = (), suspects: Sequence[str] = ()) -> Prompt:
        ctx, tree, evidence = self.ctx, self.red.draft.tree, self.red.evidence
        changed = [difference.path for difference in ctx.base.tree().differences(tree)]
        candidates = dict.fromkeys([*suspects, *(failure.file for failure in evidence.failures), *changed])
        named = ctx.sendable(path for path in candidates if path in tree)[:MAX_NAMED_FILES]
        task = [
            ticket_part(ctx.ticket) if ctx.ticket else Part(f"# The task\n{ctx.request}", "ticket"),
            Part("# The change so far, which the code above already includes", "instructions"),
            *diff_parts(ctx, ctx.base.tree(), tree),
            *self._earlier_fixes(),
            Part(f"# The tests now: {evidence.summary}", "tests"),
            output_part(ctx, tree, self._whole_report, shown=self._report),
            *lesson_parts(ctx, "# Lessons from similar failures", self._similar_lessons),
            *([Part(f"# A hint from a person on the team\n{self.hint}", "review")] if self.hint else []),
            *closing,
        ]
        query = f"{ctx.request}\n{self.hint}\n{plain_diagnosis(evidence).what_failed}"
        prompt = context_parts(
            ctx, tree, instructions, task, named=named, query=query, map_tokens=MAP_TOKENS * self.number
        )
        return _with_whole_files(prompt, self._whole_files(named))

    def _whole_files(self, named: Sequence[str]) -> list[Part]:
        contents = ((path, lines_of(self.red.draft.tree, path)) for path in named[: WHOLE_FILES * (self.number - 1)])
        short = ((path, lines) for path, lines in contents if lines and len(lines) <= MAX_LINES)
        return [code_part(path, lines, 1, len(lines)) for path, lines in short]


def _with_whole_files(prompt: Prompt, files: Sequence[Part]) -> Prompt:
    """Each takes the place of its file's excerpts."""
    system, user = prompt.messages
    whole = {file.path for file in files}
    code = [part for part in user.parts if part.source == "code" and part.path not in whole]
    rest = [part for part in user.parts if part.source != "code"]
    return Prompt.of(list(system.parts), [*code, *files, *rest], prompt.baseline_tokens)
