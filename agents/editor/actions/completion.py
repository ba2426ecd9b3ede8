"""The few lines that should come next at a cursor. It is asked for once, by a key, and never as one types."""

import os
import re

from agents.editor.actions.base import require_sendable, toolchain_of
from agents.editor.actions.code.sources import Source, code_in
from agents.gateway.activities import Activity
from agents.gateway.prompt import Part, Prompt
from agents.prompts import render_prompt
from agents.runs.context import RunContext
from gitops.edits import indent_of
from quad.core.markdown import fenced
from quad.security.masking import adds_placeholder, mask

CURSOR = "<CURSOR>"
CHARACTERS_BEFORE = 6000
CHARACTERS_AFTER = 2000
MAX_HEAD_LINES = 30


def window_around(source: Source, offset: int) -> dict[str, str]:
    """The text on each side, and the file's head if that is out of sight. It is masked before it is cut."""
    before, after = mask(source.text[:offset], source.path), mask(source.text[offset:], source.path)
    if before + after != (
        whole := mask(source.text, source.path)
    ):  # The cursor halves a secret, or parts it from its name.
        start = len(os.path.commonprefix([before, whole]))  # noqa: RUF071 (These are not paths.)
        before, after = whole[:start], whole[start:]
    hidden = before[:-CHARACTERS_BEFORE].split("\n")[:-1]
    head = "\n".join(hidden[:MAX_HEAD_LINES])[:CHARACTERS_AFTER] + "\n…\n" if hidden else ""
    return {"before": head + before[-CHARACTERS_BEFORE:], "after": after[:CHARACTERS_AFTER]}


def _without_the_echo(text: str, before: str) -> str:
    """Models often start again from the beginning of the word, the line or the function."""
    lines = before.split("\n")
    for count in range(min(len(lines), 12), 0, -1):
        typed = "\n".join(lines[-count:]).lstrip()
        if typed and text.lstrip().startswith(typed):
            return text.lstrip().removeprefix(typed)
    word = re.search(r"\w{2,}\Z", lines[-1][-200:])
    if word and text.startswith(word[0]):
        return text.removeprefix(word[0])
    return text.lstrip(" \t") if lines[-1][-1:] in (" ", "\t") else text


def _without_what_follows(text: str, after: str) -> str:
    rest_of_line, _, below = after.partition("\n")
    lines, following = text.rstrip().split("\n"), [line.rstrip() for line in below.split("\n") if line.strip()]
    for start in range(1, len(lines)):
        tail = [line.rstrip() for line in lines[start:] if line.strip()]
        if tail == following[: len(tail)]:
            text = "\n".join(lines[:start])
            break
    text, closers = text.rstrip(), rest_of_line.strip()
    is_unbalanced = sum(map(text.count, ")]}")) > sum(map(text.count, "([{"))
    is_repeated = closers and text.endswith(closers) and (is_unbalanced or not set(closers) & set(")]}"))
    return text.removesuffix(closers) if is_repeated else text


def completion_in(reply: str, before: str, after: str, *, is_cut_off: bool = False) -> str:
    """Only what is new, to be inserted at the cursor."""
    text = code_in(reply) if "```" in reply else reply.replace("\r\n", "\n")
    text = text.replace(CURSOR, "")
    if is_cut_off and "\n" in text.strip():
        text = text.rstrip().rpartition("\n")[0]
    line = before.rpartition("\n")[2]
    text = _without_the_echo(text, before)
    starts_the_block = line.rstrip().endswith((":", "{")) and len(indent_of(text)) > max(len(indent_of(line)), 1)
    text = _without_what_follows("\n" * starts_the_block + text, after)
    return "" if adds_placeholder("", text) else text


def complete(ctx: RunContext, path: str, before: str, after: str) -> str:
    require_sendable(ctx, path)
    system = [
        Part(render_prompt("action_complete", cursor=CURSOR), "instructions", is_stable=True),
        Part(toolchain_of(ctx.repository), "toolchain", is_stable=True, is_optional=True),
    ]
    code = Part(f"{path}\n{fenced(before + CURSOR + after)}", "code", path)
    reply = ctx.ask("complete", 0, Activity.COMPLETE, Prompt.of(system, [code]))
    return completion_in(mask(reply.text), before, after, is_cut_off=reply.is_cut_off)
