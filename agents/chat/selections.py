"""Code that was selected in the editor. It travels with its message, because it may be in no commit yet."""

from collections.abc import Mapping
from typing import TypedDict

from agents.gateway.prompt import Part
from agents.runs.context import RunContext
from indexing.languages.tokens import count_tokens
from quad.core.errors import InvalidInput
from quad.core.markdown import fenced
from quad.core.text import require_within_text_limit, storable
from quad.security.masking import mask

MAX_PATH_LENGTH = 1024


class Selection(TypedDict):
    path: str
    first: int
    last: int
    text: str


def read_selection(form: Mapping[str, object]) -> Selection | None:
    path, line, text = (storable(str(form.get(f"selection_{name}", ""))) for name in ("path", "line", "text"))
    if not (path and text.strip()):
        return None
    if len(path) > MAX_PATH_LENGTH or not (line.isdecimal() and len(line) < 9):
        raise InvalidInput("The selection has no place in a file. Select the code again.")
    require_within_text_limit(text, "selection")
    text = text.replace("\r\n", "\n").removesuffix("\n")
    return {"path": path, "first": int(line), "last": int(line) + text.count("\n"), "text": text}


def selection_part(ctx: RunContext, selection: Selection, tokens: int) -> Part:
    path, first, text = selection["path"], selection["first"], mask(selection["text"], selection["path"])
    if not ctx.may_send(path):
        return Part(f"The team does not let models see or change {path}.", "code")
    while (size := count_tokens(text)) > tokens:
        text = text[: len(text) * tokens // size].rpartition("\n")[0]
    last = first + text.count("\n")
    heading = f"{path} (lines {first}-{last}), as selected in the person's editor, perhaps with uncommitted edits"
    return Part(f"{heading}\n{fenced(text)}", "code", path, first, last)
