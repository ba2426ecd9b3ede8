"""From a symbol to tests that have been run."""

from dataclasses import dataclass, replace

from agents.editor.actions.base import ActionContext, Outcome, definitions_used, excerpt, require_sendable
from agents.editor.actions.code.sources import Source, code_in, require_valid_syntax
from agents.editor.actions.targets import Pointer, Target, read_source
from agents.editor.actions.testing.assertions import new_tests
from agents.editor.actions.testing.imports import Importer
from agents.editor.actions.testing.insertion import joined
from agents.editor.actions.testing.locations import Place, place_for
from agents.gateway.activities import Activity
from agents.gateway.prompt import Part, Prompt
from agents.loop.fixes.fix_loop import prove_and_fix
from agents.prompts import render_prompt
from agents.runs.context import RunContext
from gitops.changes.services import Base
from gitops.edits import EditRefused
from gitops.git.trees import Tree
from gitops.models import Repository
from indexing.languages import PathIndex
from indexing.store.services import ensure_indexed, is_searchable
from quad.core.text import counted
from quad.jobs.models import Queue
from quality.evidence.models import Evidence, Verdict
from quality.evidence.services import evidence_for_trees
from quality.review.drafts import Draft
from quality.suites.services import suites_of

SAMPLE_LINES = 80
MAX_EXISTING_LINES = 300


@dataclass(frozen=True, kw_only=True)
class DraftBase(Base):
    """The code with a person's draft, so that a run blames the new tests for nothing that the draft broke."""

    files: Tree

    def tree(self) -> Tree:
        return self.files


@dataclass(frozen=True, kw_only=True)
class TestWritingContext(RunContext):
    """A run whose fixes may change the new tests, and nothing else."""

    subject: Source
    path: str
    before: Source | None

    def require_acceptable(self, before: Tree, after: Tree) -> None:
        if any(one.path != self.path or not one.new for one in before.differences(after)):
            raise EditRefused(f"Only the new tests in {self.path} may change. The code under test stays as it is.")
        if before != after:
            tests = read_source(after, self.path)
            new_tests(self.before, tests)
            if self.path == self.subject.path and _above_the_tests(tests) != _above_the_tests(self.subject):
                raise EditRefused("Only `mod tests` may change. The code under test stays as it is.")


def _above_the_tests(source: Source) -> str:
    return source.text.partition("#[cfg(test)]")[0].strip()


def place_of_tests(repository: Repository, tree: Tree, source: Source) -> Place:
    return place_for(source, tree, suites_of(repository, tree))


def _existing_tests(tree: Tree, path: str) -> Source | None:
    found = read_source(tree, path) if path in tree else None
    return found if found and found.text.strip() else None


def _examples(act: ActionContext, place: Place, before: Source | None) -> list[Part]:
    """The file that is to be extended or, for a new one, the nearest test of the repository."""
    if before and before.path == act.source.path:
        start = before.text.count("\n", 0, before.text.find("#[cfg(test)]")) + 1
        return [excerpt(before, start, start + SAMPLE_LINES, is_optional=True)] * ("#[cfg(test)]" in before.text)
    if before:
        return [Part("# The test file so far", "code"), excerpt(before, 1, MAX_EXISTING_LINES)]
    samples = (path for path in act.ctx.sendable(place.samples) if 0 < act.tree.entries[path].size < 200_000)
    if sample := next(samples, None):
        shown = excerpt(read_source(act.tree, sample), 1, SAMPLE_LINES, is_optional=True)
        return [Part("# A test from this repository, for its style", "code", is_optional=True), shown]
    return []


def _prompt(act: ActionContext, importer: Importer, before: Source | None, text: str) -> Prompt:
    place = importer.place
    task = render_prompt("action_tests_task", target=act.target, place=place, advice=importer.advice, extends=before)
    parts = [*act.code(*act.target.lines), *definitions_used(importer.related, text), *_examples(act, place, before)]
    return act.prompt(render_prompt("action_tests"), [*parts, act.task(task)])


def _how_it_went(evidence: Evidence) -> tuple[str, str]:
    if evidence.verdict == Verdict.NOT_RUN and not evidence.passed_count:
        return f"They were not run. {evidence.reason}", "warn"
    if evidence.verdict == Verdict.FAILED:
        first = next((f"{row.name}: {row.message}"[:300] for row in evidence.failures), evidence.reason)
        return f"The tests still fail, so either a test or the code is wrong. {first}", "bad"
    if evidence.after and evidence.passed_count <= (evidence.before or {}).get("passed", 0):
        return f"The test command ran none of them ({evidence.summary}). Check that it finds this file.", "warn"
    return f"The suite was run with them: {evidence.summary}.", "ok"


def generate_tests(act: ActionContext) -> Outcome:
    job, repository = act.ctx.job, act.ctx.repository
    # Tests are for a symbol or a file, whatever is selected.
    at = act.target.definition
    act = replace(act, target=Target(act.source, Pointer(act.source.path, line=at.symbol.start_line if at else 0)))
    place, paths = place_of_tests(repository, act.tree, act.source), PathIndex(act.tree)
    require_sendable(act.ctx, place.path)
    before, text = _existing_tests(act.tree, place.path), at.text if at else act.source.text
    importer = Importer(act.source, act.related(paths, text), place, paths)
    prompt = _prompt(act, importer, before, text)

    def read(reply: str) -> Tree:
        if not (code := code_in(reply)).strip():
            raise EditRefused("The reply has no tests in it.")
        tests = joined(before, Source(place.path, code))
        require_valid_syntax(before, tests)
        tests = importer.with_fixed_imports(tests, before)
        new_tests(before, tests)
        return act.writing(tests)

    written = act.converse(Activity.GENERATE_TESTS, prompt, read)

    job.move_to(Queue.BATCH)
    if not is_searchable(repository):  # A fix is shown code from the index.
        ensure_indexed(repository, job.report)
    request = render_prompt("action_tests_request", target=act.target, place=place)
    base = DraftBase(**vars(act.ctx.base), files=act.tree)
    ctx = TestWritingContext(job, act.ctx.run, base, request, subject=act.source, path=place.path, before=before)
    title = f"Test {at or act.source.path}"
    explanation = f"Adds tests for {act.target}, written for {place.framework}."
    draft = prove_and_fix(ctx, Draft(written, explanation, commit_message=title, seen=frozenset(prompt.paths)))

    names = new_tests(before, read_source(draft.tree, place.path))
    verdict, tone = _how_it_went(evidence_for_trees(repository, act.tree.sha, draft.tree.sha))
    summary = f"Wrote {counted(len(names), 'test')} in {place.path}. {verdict}"
    return Outcome(summary, {"path": place.path, "framework": place.framework, "tests": names}, draft, title, tone)
