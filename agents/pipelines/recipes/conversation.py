"""The agent loop, with one more tool: the server tries a recipe from scratch."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from agents.gateway.prompt import Part, Prompt
from agents.loop.conversation import Conversation
from agents.loop.journal import Result
from agents.loop.tools import FINISH, READING_TOOLS, RUN, Tool
from agents.loop.tools.base import TEXT, fields, list_of
from agents.loop.workspace import Workspace
from agents.prompts import render_prompt
from agents.runs.context import RunContext
from quality.environments.setups import Setup, SetupFailed
from quality.environments.withheld import visible_part
from quality.sandbox.processes import shorten
from quality.sandbox.services import SERVICES
from quality.suites.models import SuiteRun, SuiteSetting
from quality.suites.services import as_row, completed, suites_of, validated_suite
from quality.suites.suite_runner import SuiteRunner

MAX_LOG_LENGTH = 4000
MAX_LISTED_FILES = 80

_RECIPE = fields(
    folder=TEXT,
    runtimes=list_of(TEXT),
    setup_command=TEXT,
    build_command=TEXT,
    test_command=TEXT,
    reports=TEXT,
    services=list_of({"type": "string", "enum": list(SERVICES)}),
)


def _run_from_scratch(work: Workspace, row: dict[str, Any], *, is_for_the_model: bool) -> SuiteRun | None:
    """Nobody has read its commands yet, so they get none of the repository's credentials."""
    ctx, repository = work.ctx, work.ctx.repository
    tree = visible_part(repository, ctx.base.tree())
    if not (suite := completed(SuiteSetting(repository=repository, **row), tree)).test_command:
        return None
    setup = Setup(repository, suite, ctx.base.commit, tree)
    if is_for_the_model:
        setup = replace(setup, hides_local_only=work.hides_local_only, hides_fixtures=True)
    runner = SuiteRunner(ctx.job, setup, afresh=True, has_variables=False)
    try:
        runner.prepare(afresh=True)
    except SetupFailed as failure:
        return runner.record_setup_failure(failure)
    return runner.run(tree, f"Running {suite} with the recipe")


@Tool.of("try_recipe", "Installs and runs the tests from scratch. If they all pass, you are done.", _RECIPE)
def TRY_RECIPE(work: Workspace, /, **recipe: Any) -> Result:
    row = validated_suite(recipe)
    work.ctx.job.report("Trying a recipe", style="quote", detail="\n".join(f"{k}: {v}" for k, v in row.items() if v))
    if (run := _run_from_scratch(work, row, is_for_the_model=False)) is None:
        return Result.error("No test command is detected in that folder. Give test_command.")
    results = run.results
    passed = len(results.passed) if results.has_report else int(run.exit_code == 0)
    data: dict[str, Any] = {"trial": {"recipe": row, "run_id": run.pk, "passed": passed}}
    work.ctx.job.report(f"With the recipe: {run.summary}", style="quote", detail=shorten(run.output, MAX_LOG_LENGTH))
    if passed and run.exit_code == 0 and not results.problem:
        return Result((), data=data | {"finish": {"explanation": ""}})
    text = f"{run.summary}\n{run.output}"
    if work.hides_local_only or any(map(work.is_hidden, visible_part(work.ctx.repository, work.ctx.base.tree()))):
        shown = _run_from_scratch(work, row, is_for_the_model=True)
        text = f"{passed} passed. This is from a run without the files that you may not see:\n{shown and shown.output}"
    log, notes = work.quoting(text, MAX_LOG_LENGTH, "output")
    return Result((log,), notes=notes, data=data)


@dataclass
class RecipeConversation(Conversation):
    trials: list[dict[str, Any]] = field(default_factory=list)

    @cached_property
    def tools(self) -> Sequence[Tool]:
        return (*READING_TOOLS, *[RUN] * self.opening.has_shell, TRY_RECIPE, FINISH)

    def after(self, results: Sequence[Result]) -> Result | None:
        self.trials += [result.data["trial"] for result in results if "trial" in result.data]
        return None


def recipe_brief(ctx: RunContext) -> Prompt:
    tree, repository = ctx.base.tree(), ctx.repository
    names = sorted({"/".join(path.split("/")[:2]) if path.startswith(".") else path.split("/")[0] for path in tree})
    parts = [Part(f"At the top of the repository: {', '.join(names[:MAX_LISTED_FILES])}", "map")]
    for suite in suites_of(repository, tree):
        row = as_row(suite) | {"runtimes": list(map(str, suite.named_runtimes))}
        parts.append(Part(f"# The recipe so far\n{ {key: value for key, value in row.items() if value} }", "result"))
        last = repository.suite_runs.filter(suite=str(suite)).exclude(exit_code=0).defer("cases").first()
        if last and not repository.local_only.strip():  # The log may quote a local-only file.
            parts.append(Part(f"It ended so: {last.summary}\n{shorten(last.output, MAX_LOG_LENGTH)}", "tests"))
    return Prompt.of([Part(render_prompt("recipe"), "instructions", is_stable=True)], parts)
