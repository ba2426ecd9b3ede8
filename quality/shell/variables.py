"""A model can print any variable in a form that masking does not know, so its shell has no secret in any."""

import io
import re
import shlex

from dotenv import dotenv_values

from gitops.git.trees import Tree
from gitops.models import Repository
from quality.environments.dotenv_files import found_in, is_suspect, placeholder_for, without_secrets
from quality.environments.withheld import may_have_stand_in
from quality.runners.suite import Suite

_PLAIN = re.compile(r"\d{,5}|[A-Za-z_]+(?:[./-][A-Za-z_]+)*")
_DOTENV_FILES = (".env.test", ".env.testing", ".env")


def harmless_variables(repository: Repository, suite: Suite) -> dict[str, str]:
    rows = repository.test_variables.filter(folder__in=["", suite.folder], is_for_setup=False).order_by("folder")
    values = {row.name: row.value.reveal() for row in rows}
    return {
        name: value if _PLAIN.fullmatch(value) and not is_suspect(name, value) else placeholder_for(value)
        for name, value in values.items()
    }


def dotenv_defaults(repository: Repository, suite: Suite, committed: Tree) -> str:
    """Shell lines that stand in for the .env files, which are not there. They name only what the code names too."""
    places = dict.fromkeys(path for name in _DOTENV_FILES for path in (suite.path(name), name))
    paths = [path for path in places if path in committed and may_have_stand_in(repository, committed, path)]
    if not paths:
        return ""
    visible = committed.with_entries(dict.fromkeys(filter(repository.path_rules.restricts, committed)))
    values: dict[str, str | None] = {}
    for path in reversed(paths):
        values |= dotenv_values(
            stream=io.StringIO(without_secrets(committed[path], visible).decode()), interpolate=False
        )
    names = sorted(found_in(visible, set(values)))
    return "".join(f'[ -n "${{{name}+set}}" ] || export {name}={shlex.quote(values[name] or "")}\n' for name in names)
