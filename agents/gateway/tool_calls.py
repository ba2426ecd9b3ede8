"""Tool calls: as providers send them natively, and as JSON text for a model that has no tool calling."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from agents.prompts import render_prompt
from gitops.edits import EditRefused, NoEditFound, find_json_object


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]  # A JSON schema.

    def as_function(self) -> dict[str, Any]:
        return {"type": "function", "function": vars(self)}


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: str  # As the model wrote them, which may not be JSON.
    id: str = ""
    signature: dict[str, Any] = field(default_factory=dict)  # Further fields that its provider wants back.

    @property
    def values(self) -> dict[str, Any] | None:
        """None if the arguments are not a JSON object."""
        try:
            values = json.loads(self.arguments or "{}", strict=False)
        except (ValueError, RecursionError):
            return None
        return values if isinstance(values, dict) else None


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def describe_tools(tools: Sequence[ToolSpec]) -> str:
    return render_prompt("tools_as_text", tools=[(tool, _compact(tool.parameters)) for tool in tools])


def calls_as_text(calls: Sequence[ToolCall]) -> str:
    return _compact({"tool_calls": [{"name": call.name, "arguments": call.values or {}} for call in calls]})


def _call_from(written: Any) -> ToolCall:
    fields = written.get("function", written) if isinstance(written, dict) else None
    if not isinstance(fields, dict):
        return ToolCall("", _compact(written))
    arguments = fields.get("arguments", fields.get("parameters", {}))
    return ToolCall(str(fields.get("name", "")), arguments if isinstance(arguments, str) else _compact(arguments))


def calls_in_text(text: str) -> tuple[ToolCall, ...]:
    """Raises EditRefused for text that sets out to be calls, and cannot be read."""
    if "tool_calls" not in text:
        return ()
    try:
        written = find_json_object(text, "tool_calls")["tool_calls"]
    except NoEditFound:
        return ()
    except EditRefused:
        if '"tool_calls"' in text and '"files"' not in text.partition('"tool_calls"')[0]:
            raise
        return ()
    return tuple(map(_call_from, written if isinstance(written, list) else [written]))
