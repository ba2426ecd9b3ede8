"""Tools that run something in the sandbox."""

import re
import time
from posixpath import dirname
from typing import Annotated, Any

from django.conf import settings
from pydantic import Field

from agents.context.parts import masked_diff
from agents.gateway.prompt import Part
from agents.loop.edits import require_allowed
from agents.loop.journal import Result
from agents.loop.steering import require_not_stopped
from agents.loop.tools.base import FLAG, NUMBER, TEXT, Tool, fields, list_of
from agents.loop.tools.questions import answered
from agents.loop.trimming import trim
from agents.loop.workspace import Workspace
from gitops.changes.services import files_between
from gitops.edits import EditRefused
from gitops.git.trees import Tree
from quad.jobs.models import JobEvent
from quality.environments.setups import is_dependency_file
from quality.gates.paths import is_lock_file
from quality.runners.suite import Suite
from quality.sandbox.processes import hide, shorten
from quality.shell import dependencies
from quality.shell.shell import chooses_its_output, only_reads

USUAL_SECONDS = 120
MAX_LOG_LENGTH = 4000
MAX_READ_LENGTH = 16_000
MAX_SHOWN_LENGTH = 8000
SHOW_EVERY_SECONDS = 1.0
MAX_NAMED_FILES = 20

_YES = re.compile(r"(?i)(?:|y|yes|ok|install)\W*")


class _LiveOutput:
    """Shows the end of a running command's output on the timeline, and ends it if a person stops the agent."""

    def __init__(self, work: Workspace, step: JobEvent) -> None:
        self._work, self._step = work, step
        self._tail, self._is_new, self._shown_at = b"", False, time.monotonic()

    def __call__(self, data: bytes) -> None:
        self._tail, self._is_new = (self._tail + data)[-4 * MAX_SHOWN_LENGTH :], self._is_new or bool(data)
        if time.monotonic() - self._shown_at > SHOW_EVERY_SECONDS:
            require_not_stopped(self._work.ctx.job)
            if self._is_new:  # Whole lines only, since half a secret has no shape.
                lines = self._tail.decode(errors="replace").rpartition("\n")[0]
                self._work.ctx.job.update(self._step, self._work.masked(hide(lines, ()))[-MAX_SHOWN_LENGTH:])
            self._is_new, self._shown_at = False, time.monotonic()


def _suite_for(work: Workspace, command: str) -> Suite:
    """By the folder that the command enters, or else by a path that it names, or else by what has been changed."""
    shell = work.shell
    entered = re.match(r"\s*\(?\s*cd\s+['\"]?([^\s;&|'\"]+)", command)
    words = [*(entered.groups() if entered else ()), *re.findall(r"[\w./@+-]+", command)]
    for word in words:
        path = word.removeprefix("/sandbox/work").removeprefix("./").strip("/")
        is_meant = "/" in word or (entered and word == entered[1])  # A bare word, such as `test`, may be anything.
        if path in work.tree or (is_meant and any(other.startswith(f"{path}/") for other in work.tree)):
            return shell.suite_for(path)
    return shell.suite_for(next((one.path for one in work.ctx.base.tree().differences(work.tree)), ""))


def _kept(work: Workspace, tree: Tree, remarks: list[str]) -> Tree | None:
    if tree == work.tree:
        return None
    try:
        require_allowed(work.ctx, work.tree, tree)
    except EditRefused as refusal:
        remarks.append(f"The command's changes were undone. {refusal}")
        return None
    paths = work.report_change("Changed", tree)
    remarks.append(f"Changed: {', '.join(paths[:MAX_NAMED_FILES])}{', …' * (len(paths) > MAX_NAMED_FILES)}")
    return tree


@Tool.of(
    "run",
    "Runs a bash command at the root of the work tree, with no network. No process outlives it. Long output is cut.",
    fields("command", command=TEXT, timeout_s=NUMBER),
)
def RUN(work: Workspace, /, command: Annotated[str, Field(min_length=1)], timeout_s: float = 0, **_: Any) -> Result:
    suite, job = _suite_for(work, command), work.ctx.job
    seconds = int(min(max(timeout_s or USUAL_SECONDS, 1), settings.MAX_TEST_SECONDS))
    step = job.report_command(shorten(work.masked(command), MAX_SHOWN_LENGTH))
    done = work.shell.run(
        command, work.tree, suite, seconds=seconds, notes=work.notes, listener=_LiveOutput(work, step)
    )
    outcome, remarks, is_read = done.outcome, done.remarks, only_reads(command)
    ending = f"Cut off, because {outcome.cut_off}" if outcome.cut_off else f"Exit code {outcome.exit_code}"
    remarks[:0] = [ending] * (outcome.exit_code != 0)
    shown = shorten(work.masked(outcome.output.rstrip()), MAX_SHOWN_LENGTH)
    job.update(step, "\n".join(filter(None, [shown, *remarks])) or "(no output)")
    tree = _kept(work, done.tree, remarks)
    most = MAX_READ_LENGTH if is_read or chooses_its_output(command) else MAX_LOG_LENGTH
    output, notes = work.quoting(outcome.output.rstrip(), most, "output", is_log=not is_read)
    text = "\n".join(filter(None, [output.text, *(f"[{remark}]" for remark in remarks)])) or "(no output)"
    sources = tuple({*output.derived_from, *work.files_named_in(command)})
    return Result((Part(work.masked(text), "output", derived_from=sources),), tree, notes=notes)


def _changed_lines(before: Tree, after: Tree, paths: list[str]) -> str:
    changed = (file for file in files_between(before, after) if file.path in paths and not is_lock_file(file.path))
    lines = [line for file in changed for line in masked_diff(file).splitlines() if re.match(r"[-+](?![-+])", line)]
    return trim("\n".join(lines), 3000, is_log=False)


def _consent_question(work: Workspace, packages: list[str], edited: list[str]) -> str:
    """What was edited by hand is installed too, so it is shown."""
    question = f"The agent wants to install {', '.join(packages) or 'the changed dependencies'}."
    lines = _changed_lines(work.ctx.base.tree(), work.tree, edited)
    own_edits = [f"It has also edited {', '.join(edited)}:", lines] * bool(edited)
    return "\n".join([question, *own_edits, "Installing runs the packages' code in the sandbox."])


@Tool.of(
    "add_dependency",
    "Once a person agrees, adds packages with the project's own tool, updates the lock file and installs them. "
    "With no packages, it does so for dependency files that you have edited.",
    fields(packages=list_of(TEXT), dev=FLAG, folder=TEXT),
)
def ADD_DEPENDENCY(
    work: Workspace, /, packages: list[str] | None = None, dev: bool = False, folder: str = "", **_: Any
) -> Result:
    shell, job, names, folder = work.shell, work.ctx.job, packages or [], folder.strip("./")
    if folder and not any(path.startswith(f"{folder}/") for path in work.tree):
        return Result.error(f"There is no folder {folder}.")
    edited = dependencies.edited_dependency_files(shell, work.tree)
    suite = shell.suite_for(folder or next(iter(edited), ""))
    command = dependencies.add_command(suite, names, is_dev=dev, is_edited=bool(edited))
    answer = job.ask(work.step, _consent_question(work, names, edited), button="Install", decline="Do not install")
    if not _YES.fullmatch(answer.strip()):
        return answered(f"The person declined, saying: {answer}\nManage without it, or finish and say why not.")
    job.report(f"Adding {', '.join(names) or 'the changed dependencies'}")
    is_a_package = any(is_dependency_file(suite, path) for path in work.tree if dirname(path) == folder)
    tree = dependencies.with_dependencies_added(
        shell, suite, work.tree, command, folder if folder and is_a_package else suite.folder
    )
    dependencies.agree_to_install(shell, tree, job.answered_by(work.step))
    if tree == work.tree:
        return Result.saying("Installed.")
    declared = _changed_lines(work.tree, tree, paths := work.report_change("Updated", tree))
    return Result.saying(f"Installed. Changed: {', '.join(paths)}\n{declared}".strip(), tree=tree)
