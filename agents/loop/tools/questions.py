"""The tool that asks a person."""

from typing import Annotated, Any

from pydantic import Field

from agents.gateway.prompt import Part
from agents.loop.journal import Result
from agents.loop.tools.base import TEXT, Tool, fields
from agents.loop.workspace import Workspace


def answered(text: str) -> Result:
    return Result((Part(text.strip() or "Use your judgement, and list what you assume.", "answers"),))


@Tool.of(
    "ask",
    "Stops until a person answers. Only if the answer would change the code, the repository cannot tell you, and no "
    "default is sensible.",
    fields("question", question=TEXT),
)
def ASK(work: Workspace, /, question: Annotated[str, Field(min_length=1, max_length=4000)], **_: Any) -> Result:
    return answered(work.ctx.job.ask(work.step, work.masked(question), button="Answer", wants_text=True))
