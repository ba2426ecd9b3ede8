"""Checks one call, and turns whatever is wrong with it into an error that the model can act on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import ConfigDict, ValidationError, validate_call

from agents.gateway.tool_calls import ToolCall, ToolSpec
from agents.loop.journal import Result
from agents.loop.workspace import Workspace
from gitops.edits import EditRefused
from gitops.git.commands import PathRefused
from gitops.mirrors.secrets import secrets_of_files
from quad.core.errors import Conflict, InvalidInput, TooLarge
from quad.core.text import storable_json
from quad.security.masking import mask
from quality.sandbox import SandboxUnavailable

Schema = dict[str, Any]
Handler = Callable[..., Result]

TEXT, NUMBER, FLAG = {"type": "string"}, {"type": "integer"}, {"type": "boolean"}


def list_of(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def fields(*required: str, **properties: Schema) -> Schema:
    """Written by hand, because every request pays for the schemas, and a generated one is twice as long."""
    return {"type": "object", "properties": properties} | ({"required": list(required)} if required else {})


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    handler: Handler  # Takes the workspace, then the arguments by name.

    @classmethod
    def of(cls, name: str, description: str, parameters: Schema) -> Callable[[Handler], "Tool"]:
        check = validate_call(config=ConfigDict(arbitrary_types_allowed=True))
        return lambda handler: cls(ToolSpec(name, description, parameters), check(handler))


def call_tool(tools: Sequence[Tool], call: ToolCall, work: Workspace) -> Result:
    tool = next((tool for tool in tools if tool.spec.name == call.name), None)
    if tool is None:
        return Result.error(
            f"There is no tool {call.name[:60]!r} here. Use {', '.join(one.spec.name for one in tools)}."
        )
    expected = f"{call.name} takes a JSON object with {', '.join(tool.spec.parameters['properties'])}."
    if (values := call.values) is None:
        return Result.error(f"The arguments are not a JSON object. {expected}")
    try:
        return tool.handler(work, **storable_json({name: value for name, value in values.items() if value is not None}))
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, row['loc']))}: {row['msg']}" for row in error.errors()[:5])
        return Result.error(f"{problems}. {expected}")
    except EditRefused as refusal:
        known = secrets_of_files(work.tree, refusal.paths)
        return Result.error(work.masked(mask(str(refusal), known=known)), *refusal.paths)
    except (Conflict, InvalidInput, PathRefused, SandboxUnavailable, TooLarge) as error:
        return Result.error(work.masked(error.message))
