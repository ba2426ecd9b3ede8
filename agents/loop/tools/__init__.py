"""The tools that a model may call."""

from agents.loop.tools.base import Tool, call_tool
from agents.loop.tools.commands import ADD_DEPENDENCY, RUN
from agents.loop.tools.editing import EDIT, FINISH
from agents.loop.tools.questions import ASK
from agents.loop.tools.reading import GREP, READ, SEARCH

__all__ = ["ASK", "EDIT", "FINISH", "READING_TOOLS", "RUN", "Tool", "call_tool", "working_tools"]

READING_TOOLS = (READ, GREP, SEARCH)


def working_tools(has_shell: bool) -> tuple[Tool, ...]:
    return (RUN, READ, SEARCH, EDIT, ADD_DEPENDENCY, ASK, FINISH) if has_shell else (*READING_TOOLS, EDIT, ASK, FINISH)
