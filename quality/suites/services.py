"""Which suites a repository has, and what people can change about them."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction

from gitops.models import Repository
from gitops.trees import Tree
from quad import audit
from quad.encryption import Secret
from quad.errors import InvalidInput
from quad.models import Membership, Role
from quad.text import require_within_text_limit, storable
from quality.suites.detection import detect_suites
from quality.suites.models import SuiteSetting, Variable
from quality.suites.runners import runner_in
from quality.suites.suite import POSTGRESQL, Suite

TEXT_KEYS = ("folder", "setup_command", "test_command", "reports")
KEYS = (*TEXT_KEYS, "services", "timeout_s")
LONGEST_COMMAND = 10_000


@functools.lru_cache(maxsize=32)
def detected_in(tree: Tree) -> list[Suite]:
    return detect_suites(tree)


def completed(setting: SuiteSetting, tree: Tree) -> Suite:
    """What a setting leaves empty is taken from the suite that is detected in its folder."""
    runner = runner_in(setting.test_command)
    here = [suite for suite in detected_in(tree) if suite.folder == setting.folder]
    alike = (suite for suite in here if not runner or (suite.runner and suite.runner.ecosystem is runner.ecosystem))
    suite = next(alike, Suite(setting.folder, None, "", ""))
    if setting.test_command:
        runner = runner or (suite.runner if len(here) == 1 else None)
        suite = replace(suite, runner=runner, test_command=setting.test_command, reports="")
    return replace(
        suite,
        setup_command=setting.setup_command or suite.setup_command,
        reports=setting.reports or suite.reports,
        services=tuple(setting.services),
        timeout_s=setting.timeout_s,
    )


def suites_of(repository: Repository, tree: Tree) -> list[Suite]:
    chosen = [completed(setting, tree) for setting in repository.suite_settings.all()]
    return [suite for suite in chosen if suite.test_command] if chosen else detected_in(tree)


def describe_suites(repository: Repository, tree: Tree) -> str:
    """For a prompt."""
    suites = suites_of(repository, tree)
    if not suites:
        return "This repository has no test suite that QUAD can run."
    detected = {suite.test_command for suite in detected_in(tree)}
    commands = [
        f"`{suite.test_command}` ({suite})"
        if runner_in(suite.test_command) or suite.test_command in detected
        else f"`{suite.test_command}`" + f" (in {suite.folder})" * bool(suite.folder)  # Its runner is only a guess.
        for suite in suites
    ]
    database = " PostgreSQL is at DATABASE_URL." if any(suite.services for suite in suites) else ""
    return f"Tests run with {'; '.join(commands)}. They have no network, and only the declared dependencies.{database}"


def _inside(path: str, key: str) -> str:
    if path.startswith("/") or ".." in path.split("/") or len(path) > 500:
        raise InvalidInput(f"A suite's {key} must be a short relative path with no “..”; it is {path!r}.", field=key)
    return "/".join(part for part in path.split("/") if part not in ("", "."))


def _validated(row: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(row, Mapping):
        raise InvalidInput(f"A suite must be a table with the keys {', '.join(KEYS)}.")
    if unknown := sorted(set(row) - set(KEYS)):
        raise InvalidInput(f"A suite has no setting {unknown[0]!r}. The settings are {', '.join(KEYS)}.")
    fields: dict[str, Any] = {}
    for key in TEXT_KEYS:
        text = "" if row.get(key) is None else row[key]
        if not isinstance(text, str) or storable(text) != text or len(text) > LONGEST_COMMAND:
            raise InvalidInput(f"A suite's {key} must be text of at most {LONGEST_COMMAND:,} characters.", field=key)
        fields[key] = text.replace("\r\n", "\n").strip()
    fields |= {key: _inside(fields[key], key) for key in ("folder", "reports")}
    if any("**" in part and part != "**" for part in fields["reports"].split("/")):
        raise InvalidInput("In a suite's reports, ** must stand alone, as in **/reports/*.xml.", field="reports")
    services, seconds = row.get("services") or [], row.get("timeout_s")
    if not isinstance(services, list | tuple) or any(service != POSTGRESQL for service in services):
        raise InvalidInput(
            f'A suite\'s services must be [] or ["{POSTGRESQL}"]; they are {services!r}.', field="services"
        )
    if seconds is not None and (type(seconds) is not int or not 0 < seconds <= settings.MAX_TEST_SECONDS):
        raise InvalidInput(
            f"A suite's timeout_s must be a whole number from 1 to {settings.MAX_TEST_SECONDS} "
            f"(QUAD_MAX_TEST_SECONDS); it is {seconds!r}.",
            field="timeout_s",
        )
    return fields | {"services": list(services), "timeout_s": seconds}


@transaction.atomic
def configure_suites(repository: Repository, rows: Sequence[Mapping[str, Any]]) -> None:
    """Create or update the suites of the folders named. Those of other folders stay."""
    wanted = [SuiteSetting(repository=repository, **_validated(row)) for row in rows]
    repository.suite_settings.filter(folder__in={setting.folder for setting in wanted}).delete()
    SuiteSetting.objects.bulk_create(wanted)


@transaction.atomic
def save_suite(*, setting: SuiteSetting, row: Mapping[str, Any], keep: Sequence[Suite], actor: Membership) -> None:
    """`keep` are detected suites that stay in use now that settings take over from detection."""
    actor.require(Role.MAINTAINER)
    for key, value in _validated(row).items():
        setattr(setting, key, value)
    setting.save()
    for suite in keep:
        SuiteSetting.objects.create(repository=setting.repository, **as_row(suite))
    audit.record(actor, "changed a test suite", setting.repository, f"{setting}: {setting.test_command}")


def as_row(suite: Suite | SuiteSetting) -> dict[str, Any]:
    return {key: getattr(suite, key) for key in KEYS} | {"services": list(suite.services)}


def remove_suite(*, setting: SuiteSetting, actor: Membership) -> None:
    actor.require(Role.MAINTAINER)
    audit.record(actor, "removed a test suite", setting.repository, str(setting))
    setting.delete()


def set_variable(
    *, repository: Repository, name: str, value: str, folder: str = "", is_for_setup: bool = False, actor: Membership
) -> None:
    actor.require(Role.MAINTAINER)
    require_within_text_limit(value, "value")
    try:
        Variable._meta.get_field("name").clean(name, None)
    except ValidationError as error:
        raise InvalidInput(error.messages[0], field="name") from error
    fields = {"value": Secret.of(value), "is_for_setup": is_for_setup}
    repository.test_variables.update_or_create(name=name, folder=_inside(folder, "folder"), defaults=fields)
    audit.record(actor, "set a test variable", repository, name)


def remove_variable(*, variable: Variable, actor: Membership) -> None:
    actor.require(Role.MAINTAINER)
    audit.record(actor, "removed a test variable", variable.repository, variable.name)
    variable.delete()
