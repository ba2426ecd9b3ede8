"""Which suites a repository has, and what people can change about them."""

import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from dotenv.parser import parse_stream

from gitops.git.trees import Tree
from gitops.models import Repository
from quad.accounts import audit
from quad.core.errors import InvalidInput
from quad.core.text import require_within_text_limit, storable
from quad.encryption import Secret
from quad.models import Membership, Role
from quad.security.addresses import require_public_address
from quality.runners.detection import detected_in, with_programs
from quality.runners.programs import Runtime, first_of_each
from quality.runners.project import Project
from quality.runners.registry import runner_in
from quality.runners.suite import Check, Suite
from quality.sandbox.proxy import HOST_NAME
from quality.sandbox.services import SERVICES
from quality.suites.models import AcceptedFailure, AllowedHost, SuiteSetting, Variable

TEXT_KEYS = ("folder", "setup_command", "build_command", "test_command", "reports")
KEYS = (*TEXT_KEYS, "runtimes", "check_commands", "services", "timeout_s")
MAX_COMMAND_LENGTH = 10_000
MAX_LIST_LENGTH = 50
SETTINGS = "the settings"


def _checks(setting: SuiteSetting, detected: Suite) -> tuple[Check, ...]:
    if setting.check_commands is None:
        # They need the tools that the detected set-up installs, and are left out where those are not found.
        return detected.checks
    known = {check.command: check for check in detected.checks}
    return tuple(
        known.get(one) or Check(one[:60], one, SETTINGS, needs_services=True) for one in setting.check_commands
    )


def _scripts(project: Project, suite: Suite) -> str:
    """The files that its commands name, which may call further programs."""
    words = set(re.findall(r"[\w./-]+", f"{suite.setup_command} {suite.build_command} {suite.test_command}"))
    names = [word.removeprefix("./") for word in words if "." not in word[1:] or word.endswith((".sh", ".bash"))]
    return project.text(*names, *["Makefile"] * ("make" in words))


def completed(setting: SuiteSetting, tree: Tree) -> Suite:
    """What a setting leaves empty is taken from the suite that is detected in its folder."""
    runner = runner_in(setting.test_command)
    here = [suite for suite in detected_in(tree) if suite.folder == setting.folder]
    here.sort(key=lambda suite: (suite.setup_command != setting.setup_command, not suite.test_command))
    alike = (suite for suite in here if not runner or (suite.runner and suite.runner.ecosystem is runner.ecosystem))
    suite = next(alike, Suite(setting.folder, None, "", ""))
    if setting.test_command:
        runner = runner or (suite.runner if sum(bool(one.test_command) for one in here) == 1 else None)
        suite = replace(suite, runner=runner, test_command=setting.test_command, reports="")
    suite = replace(
        suite,
        setup_command=setting.setup_command or suite.setup_command,
        build_command=setting.build_command,
        reports=setting.reports or suite.reports,
        runtimes=first_of_each([*(Runtime.parse(text, SETTINGS) for text in setting.runtimes), *suite.runtimes]),
        checks=_checks(setting, suite),
        services=suite.services if setting.services is None else tuple(setting.services),
        timeout_s=setting.timeout_s,
    )
    project = Project.top_of(tree).at(setting.folder)
    return with_programs(project, suite, _scripts(project, suite))


def suites_of(repository: Repository, tree: Tree) -> list[Suite]:
    chosen = [completed(setting, tree) for setting in repository.suite_settings.all()]
    return [suite for suite in chosen if suite.test_command or suite.checks] if chosen else detected_in(tree)


def describe_suites(repository: Repository, tree: Tree) -> str:
    """For a prompt."""
    checks = [f"`{check.command}`" for suite in suites_of(repository, tree) for check in suite.checks]
    suites = [suite for suite in suites_of(repository, tree) if suite.test_command]
    if not suites:
        return "This repository has no test suite that QUAD can run."
    detected = {suite.test_command for suite in detected_in(tree)}
    commands = [
        f"`{suite.test_command}` ({suite})"
        if runner_in(suite.test_command) or suite.test_command in detected
        else f"`{suite.test_command}`" + f" (in {suite.folder})" * bool(suite.folder)  # Its runner is only a guess.
        for suite in suites
    ]
    services = [service.title for name, service in SERVICES.items() if any(name in one.services for one in suites)]
    return (
        f"Tests run with {'; '.join(commands)}. They have no network, and only the declared dependencies."
        + f" They can use {' and '.join(services)} on localhost." * bool(services)
        + f" These checks must report nothing new: {'; '.join(checks)}." * bool(checks)
    )


def _inside(path: str, key: str) -> str:
    if path.startswith("/") or ".." in path.split("/") or len(path) > 500:
        raise InvalidInput(f"A suite's {key} must be a short relative path with no “..”; it is {path!r}.", field=key)
    return "/".join(part for part in path.split("/") if part not in ("", "."))


def _texts(row: Mapping[str, Any], key: str) -> list[str] | None:
    if (texts := row.get(key)) is None:
        return None
    is_list = isinstance(texts, list | tuple) and len(texts) <= MAX_LIST_LENGTH
    if not (is_list and all(isinstance(one, str) and storable(one)[:MAX_COMMAND_LENGTH] == one for one in texts)):
        raise InvalidInput(f"A suite's {key} must be a list of at most {MAX_LIST_LENGTH} texts.", field=key)
    return list(dict.fromkeys(text.strip() for text in texts if text.strip()))


def validated_suite(row: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(row, Mapping):
        raise InvalidInput(f"A suite must be a table with the keys {', '.join(KEYS)}.")
    if unknown := sorted(set(row) - set(KEYS)):
        raise InvalidInput(f"A suite has no setting {unknown[0]!r}. The settings are {', '.join(KEYS)}.")
    fields: dict[str, Any] = {}
    for key in TEXT_KEYS:
        text = "" if row.get(key) is None else row[key]
        if not isinstance(text, str) or storable(text) != text or len(text) > MAX_COMMAND_LENGTH:
            raise InvalidInput(f"A suite's {key} must be text of at most {MAX_COMMAND_LENGTH:,} characters.", field=key)
        fields[key] = text.replace("\r\n", "\n").strip()
    fields |= {key: _inside(fields[key], key) for key in ("folder", "reports")}
    if any("**" in part and part != "**" for part in fields["reports"].split("/")):
        raise InvalidInput("In a suite's reports, ** must stand alone, as in **/reports/*.xml.", field="reports")
    runtimes, checks, services = (_texts(row, key) for key in ("runtimes", "check_commands", "services"))
    if unknown := [name for name in services or [] if name not in SERVICES]:
        raise InvalidInput(
            f"A suite's services are among {', '.join(SERVICES)}; {unknown[0]!r} is none.", field="services"
        )
    try:
        runtimes = [str(Runtime.parse(text)) for text in runtimes or []]
    except ValueError as error:
        raise InvalidInput(
            f"A suite's runtimes are names with optional versions, as in “python 3.12”; {error.args[0]!r} is not.",
            field="runtimes",
        ) from None
    seconds = row.get("timeout_s")
    if seconds is not None and (type(seconds) is not int or not 0 < seconds <= settings.MAX_TEST_SECONDS):
        raise InvalidInput(
            f"A suite's timeout_s must be a whole number from 1 to {settings.MAX_TEST_SECONDS} "
            f"(QUAD_MAX_TEST_SECONDS); it is {seconds!r}.",
            field="timeout_s",
        )
    return fields | {"runtimes": runtimes, "check_commands": checks, "services": services, "timeout_s": seconds}


@transaction.atomic
def configure_suites(repository: Repository, rows: Sequence[Mapping[str, Any]]) -> None:
    """Create or update the suites of the folders named. Those of other folders stay."""
    wanted = [SuiteSetting(repository=repository, **validated_suite(row)) for row in rows]
    repository.suite_settings.filter(folder__in={setting.folder for setting in wanted}).delete()
    SuiteSetting.objects.bulk_create(wanted)


@transaction.atomic
def save_suite(*, setting: SuiteSetting, row: Mapping[str, Any], keep: Sequence[Suite], actor: Membership) -> None:
    """`keep` are detected suites that stay in use now that settings take over from detection."""
    actor.require(Role.MAINTAINER)
    for key, value in validated_suite(row).items():
        setattr(setting, key, value)
    setting.save()
    for suite in keep:
        SuiteSetting.objects.create(repository=setting.repository, **as_row(suite))
    audit.record(actor, "changed a test suite", setting.repository, f"{setting}: {setting.test_command}")


def as_row(suite: Suite) -> dict[str, Any]:
    """Its runtimes and checks go on following the repository."""
    return {key: getattr(suite, key) for key in (*TEXT_KEYS, "timeout_s")} | {"services": list(suite.services)}


def remove_suite(*, setting: SuiteSetting, actor: Membership) -> None:
    actor.require(Role.MAINTAINER)
    audit.record(actor, "removed a test suite", setting.repository, str(setting))
    setting.delete()


def withdraw_acceptance(*, failure: AcceptedFailure, actor: Membership) -> None:
    actor.require(Role.MAINTAINER)
    audit.record(actor, "withdrew an accepted test failure", failure.repository, failure.name)
    failure.delete()


def set_variable(
    *, repository: Repository, name: str, value: str, folder: str = "", is_for_setup: bool = False, actor: Membership
) -> None:
    actor.require(Role.MAINTAINER)
    require_within_text_limit(value, "value")
    if "\0" in value:
        raise InvalidInput(f"The value of {name} holds a NUL character, which no variable can.")
    try:
        Variable._meta.get_field("name").clean(name, None)
    except ValidationError as error:
        raise InvalidInput(error.messages[0], field="name") from error
    fields = {"value": Secret.of(value), "is_for_setup": is_for_setup}
    repository.test_variables.update_or_create(name=name, folder=_inside(folder, "folder"), defaults=fields)
    audit.record(actor, "set a test variable", repository, name)


@transaction.atomic
def set_variables(*, repository: Repository, text: str, folder: str, is_for_setup: bool, actor: Membership) -> int:
    """From lines as in a .env file: all of them, or none. Returns how many."""
    actor.require(Role.MAINTAINER)
    require_within_text_limit(text, "text")
    values: dict[str, str] = {}
    for row in parse_stream(io.StringIO(text.removeprefix("\ufeff"))):
        line = row.original.line + re.sub(r"(?s)\S.*", "", row.original.string).count("\n")
        if row.error or (row.key and (row.value is None or not re.fullmatch(r"[A-Za-z_]\w*", row.key, re.ASCII))):
            raise InvalidInput(f"Line {line} is not NAME=value, with letters, digits and _ in the name.", field="text")
        if row.key and values.setdefault(row.key, row.value or "") != row.value:
            raise InvalidInput(f"Line {line} gives {row.key} a second value.", field="text")
    if not values:
        raise InvalidInput("There is no NAME=value line.", field="text")
    for name, value in values.items():
        set_variable(
            repository=repository, name=name, value=value, folder=folder, is_for_setup=is_for_setup, actor=actor
        )
    return len(values)


def allow_host(*, repository: Repository, name: str, actor: Membership) -> None:
    actor.require(Role.MAINTAINER)
    if not HOST_NAME.fullmatch(name := name.strip().lower()):
        raise InvalidInput("Give a host's name alone, such as downloads.example.com.", field="host")
    require_public_address(f"https://{name}")
    repository.allowed_hosts.get_or_create(name=name)
    audit.record(actor, "allowed a host for the test set-up", repository, name)


def remove_host(*, host: AllowedHost, actor: Membership) -> None:
    actor.require(Role.MAINTAINER)
    audit.record(actor, "removed a host for the test set-up", host.repository, host.name)
    host.delete()


def remove_variable(*, variable: Variable, actor: Membership) -> None:
    actor.require(Role.MAINTAINER)
    audit.record(actor, "removed a test variable", variable.repository, variable.name)
    variable.delete()
