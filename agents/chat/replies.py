"""Parses a chat reply into an answer, an edit or tool requests."""

import re
from dataclasses import dataclass

from agents.loop.tools import ToolRequest, read_tool_requests
from gitops.edits import EditRefused, NoEditFound, StructuredDiff, find_json_object, parse_reply

_FOR_THE_SERVER = re.compile(r'(?m)^(?:```\w*\s*)?\{\s*"(?:look"\s*:|files"\s*:\s*\[\s*[{\]])')
_UNDECIDED = re.compile(r'(?:`{1,3}[json]*\s*)?(?:\{\s*(?:"\w*"?[\s:\[]*)?)?')
_EDIT_MARKER = re.compile(r'"oldContent"\s*:|"action"\s*:\s*"(?:CREATE|MODIFY|DELETE|RENAME)"|<{5,9} ?SEARCH')


@dataclass(frozen=True)
class ParsedReply:
    words: str  # For the person.
    diff: StructuredDiff | None = None
    is_plainly_an_edit: bool = False
    tool_requests: tuple[ToolRequest, ...] = ()


def words_before_json(text: str) -> str:
    """Of a reply that may still be arriving, the part that a person would want to read."""
    if _UNDECIDED.fullmatch(text.strip()):
        return ""
    found = _FOR_THE_SERVER.search(text)
    return text[: found.start()].strip() if found else text


def _tool_requests_in(text: str) -> tuple[ToolRequest, ...]:
    try:
        return tuple(read_tool_requests(find_json_object(text, "look")["look"]))
    except EditRefused:
        return ()


def read_reply(text: str) -> ParsedReply:
    lead, is_edit = words_before_json(text), bool(_EDIT_MARKER.search(text))
    try:
        diff = parse_reply(text)
    except NoEditFound:
        return ParsedReply(text, tool_requests=_tool_requests_in(text) if lead != text else ())
    except EditRefused:
        return ParsedReply(lead if is_edit else text, is_plainly_an_edit=is_edit)
    words = "\n\n".join(dict.fromkeys(filter(None, (lead if lead != text else "", diff.explanation))))
    return (
        ParsedReply(words, diff, is_edit)
        if diff.files
        else ParsedReply(words or text, tool_requests=_tool_requests_in(text))
    )
