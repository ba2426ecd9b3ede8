"""Adds to a detected suite what its tests need around them: libraries, servers and variables."""

import re
from dataclasses import replace

from quality.runners.ci.commands import Invocation
from quality.runners.ci.services import services_for_drivers, services_of
from quality.runners.libraries import find_libraries
from quality.runners.programs import first_of_each
from quality.runners.project import Project
from quality.runners.suite import Suite

_OWN_ENTRY = r"(?:npm|pnpm|yarn|bun)(?: run)? test|tox|nox|make \S*test|rake"
# These speak to the CI machine or to a package manager, and not to the tests.
_NOT_FOR_TESTS = re.compile(
    r"PATH|HOME|TMPDIR|CI|PGHOST|VIRTUAL_ENV|\w*COLOU?RS?|\w*_PROXY|(?:UV|PIP|POETRY|PDM|TOX|GITHUB|RUNNER)_?\w*"
    r"|(?:NPM_CONFIG|YARN|COREPACK|BUNDLE|GEM|CARGO|GRADLE|MAVEN|LD)_\w+|GO(?:PATH|CACHE|MODCACHE|TOOLCHAIN)|RUSTFLAGS",
    re.IGNORECASE,
)


def _test_call(project: Project, suite: Suite) -> Invocation | None:
    calls = [call for call in project.calls if call.job and not re.search(r"\binstall\b", call.command)]
    patterns = [suite.runner.recognised_by] if suite.runner else []
    found = (call for pattern in (*patterns, f"^(?:{_OWN_ENTRY})") for call in calls if re.search(pattern, call.line))
    return next(found, None)


def with_surroundings(project: Project, suite: Suite, dependencies: str) -> Suite:
    """The CI job that runs the tests decides. Without one, a database's driver is the sign that it is needed."""
    suite = replace(suite, runtimes=first_of_each([*suite.runtimes, *find_libraries(project, dependencies)]))
    if not suite.test_command:
        return suite
    call = _test_call(project, suite)
    if not (call and call.job):
        return replace(suite, services=services_for_drivers(dependencies))
    services = services_of(call.job, [other for other in project.ci.calls if other.job is call.job], project.files)
    variables = {name: value for settings in services.values() for name, value in settings.items()}
    variables |= {
        name: value
        for name, value in call.variables.items()
        if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and not _NOT_FOR_TESTS.fullmatch(name) and "\0" not in value
    }
    variables = dict(suite.variables) | variables
    return replace(suite, services=tuple(services), variables=tuple(variables.items()), workflow=call.job.path)
