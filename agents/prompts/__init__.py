"""Prompts are the Jinja files in this folder."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

_environment = Environment(
    loader=PackageLoader("agents", "prompts"), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)


def render_prompt(name: str, /, **values: Any) -> str:
    return _environment.get_template(f"{name}.md").render(**values).strip()
