"""What the server tells a model about its work, unasked: formatting, and failed tests and checks."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from agents.context.parts import diff_parts
from agents.gateway.prompt import Part
from agents.loop.journal import Result
from agents.loop.trimming import pointer_to, trim
from agents.loop.workspace import Workspace
from agents.runs.context import RunContext
from gitops.git.trees import Tree
from quad.jobs.models import Queue
from quality.evidence.quick_checks import run_quick_checks
from quality.evidence.services import format_changed_files
from quality.evidence.verdicts import Failure
from quality.shell.dependencies import edited_dependency_files

FAILURES_SHOWN = 3
MAX_NAMED = 15
MAX_OUTPUT_LENGTH = 1500
MAX_FORMATTING_LENGTH = 1500


def local_only_files_in(ctx: RunContext, tree: Tree, failures: Sequence[Failure]) -> list[str]:
    """By base name, because a suite prints paths from its own folder, and a Java trace prints no folder at all."""
    rules = ctx.repository.path_rules
    output = "\n".join(f"{row.name} {row.file} {row.message} {row.output}" for row in failures)
    named = (path for path in tree if rules.local_only(path) and path.rpartition("/")[2] in output)
    return [path for path in named if not rules.never_send(path)]  # No run sees those.


def describe_failures(work: Workspace, failures: Sequence[Failure]) -> tuple[Part, dict[str, str]]:
    """Of a run that had only the files which this model may see."""
    whole = work.masked("\n\n".join(f"FAILED {row.name}: {row.message}\n{row.output}".strip() for row in failures))
    quoted = [] if work.hides_local_only else local_only_files_in(work.ctx, work.tree, failures)
    first_of_each = list({row.message: row for row in reversed(failures)}.values())[::-1][:FAILURES_SHOWN]
    shown = []
    for row in first_of_each:
        output = trim(work.masked(row.output), MAX_OUTPUT_LENGTH)
        is_repeated = all(piece in output for piece in row.message.split("; ")[:1])
        shown.append(f"FAILED {row.name}{'' if is_repeated else f': {work.masked(row.message)}'}\n{output}".strip())
    if others := [row.name[:200] for row in failures if row not in first_of_each]:
        shown.append(f"Also failing ({len(others)}): {', '.join(others[:MAX_NAMED])}")
    text, name = "\n\n".join(shown), f"{len(work.notes) + 1}.txt"
    is_shortened = bool(others) or any(len(row.output) > MAX_OUTPUT_LENGTH for row in failures)
    text += f"\n{pointer_to(name)}" * is_shortened
    sources = tuple(sorted({*quoted, *work.files_named_in(whole)}))
    return Part(text, "tests", derived_from=sources), {name: whole} if is_shortened else {}


def describe_verification(work: Workspace, tree: Tree, failures: Sequence[Failure]) -> tuple[Part, dict[str, str]]:
    """Verification has the local-only files, and a test may print one without naming it."""
    if not work.hides_local_only:
        return describe_failures(work, failures)
    names = dict.fromkeys(row.name.partition("[")[0][:200] for row in failures if not work.is_hidden(row.file))
    text = f"Failing ({len(failures)}): {', '.join(list(names)[:MAX_NAMED])}\n"
    text += "The output is withheld, because it may quote files that the team keeps from this model."
    if found := run_quick_checks(work.ctx.job, work.ctx.base, tree, hides_local_only=True).failures:
        report, notes = describe_failures(work, found)
        return replace(report, text=f"{work.masked(text)} A run without them gave this:\n{report.text}"), notes
    return Part(work.masked(text), "tests"), {}


def after_an_edit(work: Workspace) -> Result:
    ctx = work.ctx
    ctx.job.move_to(Queue.BATCH)
    tree, parts = format_changed_files(ctx.job, ctx.base, work.tree), []
    if tree != work.tree:  # The next edit must quote the lines as they now are.
        diffs = diff_parts(ctx, work.tree, tree)
        is_short = sum(len(part.text) for part in diffs) <= MAX_FORMATTING_LENGTH
        parts += [Part(f"The formatter changed {', '.join(part.path for part in diffs)}.", "result"), *diffs * is_short]
    found, notes = run_quick_checks(ctx.job, ctx.base, tree, hides_local_only=work.hides_local_only), dict[str, str]()
    if found.passed:
        parts.append(Part(f"Passing: {', '.join(found.passed)}.", "tests"))
    if found.failures:
        report, notes = describe_failures(work, found.failures)
        parts.append(report)
    if edited := edited_dependency_files(work.shell, tree):
        parts.append(Part(f"No test can run until add_dependency has installed your edits to {edited[0]}.", "result"))
    failures = [asdict(row) | {"output": ""} for row in found.failures]
    return Result(tuple(parts), None if tree == work.tree else tree, notes=notes, data={"failures": failures})
