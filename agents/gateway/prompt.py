"""What a model is asked, in parts that say where they came from, so that the gateway can apply its rules to each."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from agents.gateway.tool_calls import ToolCall, ToolSpec


@dataclass(frozen=True)
class Part:
    text: str
    # In a word or two, for the call's page: "instructions", "rules", "map", "ticket", "code", "history", ...
    source: str
    # Set when the text is quoted from one file of the repository.
    path: str = ""
    start_line: int = 0
    end_line: int = 0
    # Other files whose content went into the text. It inherits their restrictions.
    derived_from: tuple[str, ...] = ()
    # The same from call to call, and so worth caching. Such parts come first.
    is_stable: bool = False
    # May be left out, last one first, when the prompt does not fit.
    is_optional: bool = False
    # The id of an attached image, which the text names. A model that can see gets the image before the text.
    image: str = ""

    @property
    def quoted_path(self) -> str:
        """The file whose syntax the text has. A comment on a file has a path too, but is prose."""
        return self.path if self.source in ("code", "diff") else ""

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path, *self.derived_from) if self.path else self.derived_from


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    parts: tuple[Part, ...]
    # Of a reply: its calls, its thinking in litellm's fields, and the model that made both.
    calls: tuple[ToolCall, ...] = ()
    thinking: dict[str, Any] = field(default_factory=dict)
    author: str = ""
    # Of a result. Results follow a reply in the order of its calls.
    tool: str = ""


@dataclass(frozen=True)
class Prompt:
    messages: tuple[Message, ...]
    # What the code in this prompt would have cost as the ten best files sent whole, if it has any.
    baseline_tokens: int = 0
    tools: tuple[ToolSpec, ...] = ()

    @classmethod
    def of(cls, system: list[Part], user: list[Part], baseline_tokens: int = 0) -> "Prompt":
        return cls((Message("system", tuple(system)), Message("user", tuple(user))), baseline_tokens)

    @property
    def parts(self) -> list[Part]:
        return [part for message in self.messages for part in message.parts]

    @property
    def paths(self) -> tuple[str, ...]:
        """Every file that a reply to this prompt may draw on."""
        return tuple(sorted({path for part in self.parts for path in part.paths}))

    def with_messages(self, *messages: Message) -> "Prompt":
        return replace(self, messages=self.messages + messages)

    def continued(self, reply: Part, *follow_up: Part) -> "Prompt":
        return self.with_messages(Message("assistant", (reply,)), Message("user", follow_up))

    def without_thinking(self) -> "Prompt":
        """For a history that has been edited, since thinking is signed together with all that came before it."""
        return replace(self, messages=tuple(replace(one, thinking={}, author="") for one in self.messages))
