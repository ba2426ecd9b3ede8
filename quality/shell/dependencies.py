"""Adds packages with the project's own tool, which also writes its lock file. A model only names them."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from gitops.git.trees import Tree
from quad.core.errors import InvalidInput
from quality.environments.diagnosis import first_error
from quality.environments.setups import SetupFailed, changed_dependency_files, is_dependency_file
from quality.evidence.verification import SetupAgreementRequired, VerificationContext
from quality.runners.suite import Suite
from quality.sandbox import files
from quality.sandbox.processes import shorten
from quality.shell.shell import Shell
from quality.shell.written_files import MAX_FILE_BYTES

MAX_PACKAGES = 20

# A name in a registry, with extras or a version. An address, a path or an option is none.
_PACKAGE = re.compile(r"@?[A-Za-z0-9][\w.-]*(?:/[\w.-]+)*(?:\[[\w,-]+])?(?:[@<>=~!^][\w.*,<>=~!^+-]+)?")
_REQUIREMENTS = re.compile(r"pip install -r (\S+\.txt)")
# The server's mirror must not be written into the team's lock file.
_OWN_INDEX = "unset UV_DEFAULT_INDEX UV_INDEX PDM_PYPI_URL; "


@dataclass(frozen=True)
class _Tool:
    sign: str  # In the set-up command.
    add: str
    dev_option: str
    lock: str


_TOOLS = (
    _Tool(r"\buv sync", f"{_OWN_INDEX}uv add --no-sync", "--dev", f"{_OWN_INDEX}uv lock"),
    _Tool(r"\bpoetry install", "poetry add --lock -n", "--group dev", "poetry lock -n"),
    _Tool(r"\bpdm sync", f"{_OWN_INDEX}pdm add --no-sync", "-dG dev", f"{_OWN_INDEX}pdm lock --update-reuse"),
    _Tool(r"\bpipenv sync", "pipenv upgrade", "--dev", "pipenv lock"),
    _Tool(
        r"\bpnpm install",
        "pnpm add --lockfile-only --ignore-scripts --ignore-workspace-root-check",
        "-D",
        "pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts",
    ),
    _Tool(
        r"\byarn install --(?:no-)?immutable",
        "yarn add --mode=update-lockfile",
        "-D",
        "yarn install --no-immutable --mode=update-lockfile",
    ),
    _Tool(r"\byarn install", "yarn add -W --ignore-scripts", "-D", "yarn install --ignore-scripts"),
    _Tool(r"\bbun install", "bun add --ignore-scripts", "-d", "bun install --ignore-scripts"),
    _Tool(
        r"\bnpm (?:ci|install)",
        "npm install --package-lock-only --ignore-scripts",
        "-D",
        "npm install --package-lock-only --ignore-scripts",
    ),
    _Tool(r"\bcargo ", "cargo add", "--dev", "cargo fetch"),
    _Tool(r"\bgo (?:mod|vet|test)", "go get", "", "go mod download all"),
    _Tool(r"\bbundle install", "bundle add", "--group development", "bundle lock"),
    _Tool(r"\bcomposer", "composer require --no-scripts", "--dev", "composer update --minimal-changes --no-scripts"),
)


def edited_dependency_files(shell: Shell, tree: Tree) -> list[str]:
    """Those that nobody has agreed to yet."""
    ctx, paths = VerificationContext(shell.job, shell.base, tree), []
    for suite in shell.suites:
        try:
            ctx.suite_runner(suite, ctx.tree)
        except SetupAgreementRequired as awaited:
            paths += awaited.paths
    return list(dict.fromkeys(paths))


def _append_command(file: str, packages: Sequence[str]) -> str:
    """In a file that pins versions, a bare name gets the one that installs. A package's old line is replaced."""
    steps = [f"pip install --quiet {shlex.join(packages)}", f'{{ [ -z "$(tail -c1 {file})" ] || echo >> {file}; }}']
    for package in packages:
        name = re.split(r"[^\w.-]", package)[0]
        is_bare = re.fullmatch(r"[\w.-]+(?:\[.*])?", package)
        version = f"$(grep -q == {file} && pip show {name} | sed -n 's/^Version: /==/p' | head -1)" if is_bare else ""
        listed = shlex.quote(f"^{re.sub(r'[-_.]+', '[-_.]+', name)}([^[:alnum:]._-].*)?$")
        steps += [
            f'line={shlex.quote(package)}"{version}"',
            f'if grep -qiE {listed} {file}; then sed -i -E s/{listed}/"$line"/I {file}; '
            f'else echo "$line" >> {file}; fi',
        ]
    return " && ".join(steps)


def add_command(suite: Suite, packages: Sequence[str], *, is_dev: bool, is_edited: bool) -> str:
    """`is_edited` means that a dependency file has been changed by hand. With no packages, it is only locked."""
    odd = [name for name in packages if not _PACKAGE.fullmatch(name) or ".." in name]
    if odd or len(packages) > MAX_PACKAGES:
        raise InvalidInput(f"Give up to {MAX_PACKAGES} registry names, each with an optional version and no spaces.")
    tool = next((tool for tool in _TOOLS if re.search(tool.sign, suite.setup_command)), None)
    if tool and packages:
        return " ".join(filter(None, [tool.add, tool.dev_option * is_dev, shlex.join(packages)]))
    if is_edited:
        return tool.lock if tool else "true"
    if packages and (lists := _REQUIREMENTS.findall(suite.setup_command)):
        file = min(lists, key=lambda name: bool(re.search("dev|test|local", name)) != is_dev)
        return _append_command(file, packages)
    raise InvalidInput("First add the packages to the project's dependency file with `edit`, then call this again.")


def with_dependencies_added(shell: Shell, suite: Suite, tree: Tree, command: str, folder: str) -> Tree:
    """Only dependency files go in and come out, so none of the model's code runs while registries can be reached."""
    committed = VerificationContext(shell.job, shell.base, tree).committed
    edited = {path: tree.entries.get(path) for path in changed_dependency_files(suite, committed, tree)}
    start, runner = committed.with_entries(edited), shell.runner(suite, committed)
    paths = [path for path in start if is_dependency_file(suite, path) and not shell.is_hidden(path)]
    paths += [suite.path("go.sum")] * (suite.path("go.mod") in start)
    try:
        runner.prepare()
    except SetupFailed as failure:
        raise InvalidInput(f"The existing dependencies do not install: {first_error(failure.outcome)}") from None
    with runner.with_registries(start, command, folder) as (outcome, work):
        if outcome.exit_code != 0:
            raise InvalidInput(f"`{command}` failed.\n{shorten(outcome.output, 3000)}")
        contents = {path: files.read(work / path, MAX_FILE_BYTES) for path in paths}
    written = start.with_files({path: content for path, content in contents.items() if content is not None})
    return tree.with_entries({one.path: one.new for one in start.differences(written)})


def agree_to_install(shell: Shell, tree: Tree, user_id: int | None) -> None:
    ctx = VerificationContext(shell.job, shell.base, tree)
    for suite in shell.suites:
        try:
            ctx.suite_runner(suite, ctx.tree)
        except SetupAgreementRequired as awaited:
            with shell.job.writing():
                shell.base.repository.setup_agreements.get_or_create(
                    fingerprint=awaited.fingerprint, defaults={"agreed_by_id": user_id}
                )
