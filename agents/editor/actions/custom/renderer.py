"""Renders templates in Jinja's sandbox. It runs as a process of its own, since the sandbox bounds no time or memory.

Standard input is JSON with `templates` and `variables`. Standard output is JSON with `texts`, or with `problem`.
"""

import json
import resource
import sys
from contextlib import suppress
from typing import Any

from jinja2 import StrictUndefined, TemplateSyntaxError, meta
from jinja2.sandbox import ImmutableSandboxedEnvironment

MAX_CPU_SECONDS = 2
MAX_MEMORY_BYTES = 512 * 2**20
MAX_CHARACTERS = 200_000


def render(template: str, variables: dict[str, str]) -> str:
    environment = ImmutableSandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    if unknown := meta.find_undeclared_variables(environment.parse(template)) - variables.keys():
        raise ValueError(f"there is no variable {min(unknown)}. There are {', '.join(variables)}")
    text = environment.from_string(template).render(variables)
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"it comes to over {MAX_CHARACTERS:,} characters")
    return text.strip()


def answer(templates: list[str], variables: dict[str, str]) -> dict[str, Any]:
    try:
        return {"texts": [render(template, variables) for template in templates]}
    except TemplateSyntaxError as error:
        return {"problem": f"on line {error.lineno}, {error.message}"}
    except MemoryError:
        return {"problem": "it takes too much memory"}
    except Exception as error:  # An expression can raise anything.
        return {"problem": str(error)[:300]}


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_CPU_SECONDS, MAX_CPU_SECONDS))
    with suppress(ValueError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    json.dump(answer(**json.load(sys.stdin)), sys.stdout)
