"""Reads any reply as words and tool calls."""

import json
from dataclasses import dataclass

from agents.gateway.calls import Reply
from agents.gateway.prompt import Message, Part
from agents.gateway.tool_calls import ToolCall, calls_in_text
from agents.runs.retries import CUT_OFF, MAX_ECHO_LENGTH
from gitops.edits import EditRefused, NoEditFound, StructuredDiff, parse_reply


@dataclass(frozen=True)
class Turn:
    reply: Reply
    words: str = ""
    calls: tuple[ToolCall, ...] = ()
    is_diff: bool = False  # The calls stand for a structured diff, which stays in the history as it was written.
    problem: str = ""  # Why nothing could be done with it.

    @classmethod
    def of_diff(cls, reply: Reply, diff: StructuredDiff) -> "Turn":
        claims = diff.as_json()
        edit = [ToolCall("edit", json.dumps({"files": files}))] if (files := claims.pop("files")) else []
        return cls(reply, calls=(*edit, ToolCall("finish", json.dumps(claims))), is_diff=True)

    @property
    def has_calls_in_history(self) -> bool:
        return bool(self.calls) and not self.is_diff

    def as_message(self) -> Message:
        reply = self.reply
        if self.has_calls_in_history:
            return Message("assistant", (Part(self.words, "history"),), self.calls, reply.thinking, reply.author)
        text = reply.text[:MAX_ECHO_LENGTH] if self.problem else reply.text
        return Message("assistant", (Part(text if text.strip() else "(nothing)", "history"),))


def read_turn(reply: Reply) -> Turn:
    if reply.is_cut_off:
        return Turn(reply, problem=CUT_OFF)
    if reply.calls:
        return Turn(reply, reply.text.strip(), reply.calls)
    try:
        if calls := calls_in_text(reply.text):
            return Turn(reply, reply.text.partition("{")[0].partition("```")[0].strip(), calls)
        return Turn.of_diff(reply, parse_reply(reply.text))
    except NoEditFound:
        return Turn(reply, reply.text.strip())
    except EditRefused as refusal:
        return Turn(reply, problem=str(refusal))
