"""Tells what in a chat reply is meant for the person from what is meant for the server."""

import re

_FOR_THE_SERVER = re.compile(r'(?m)^(?:```\w*\s*)?\{\s*"(?:tool_calls"\s*:|files"\s*:\s*\[\s*[{\]])')
_UNDECIDED = re.compile(r'(?:`{1,3}[json]*\s*)?(?:\{\s*(?:"\w*"?[\s:\[]*)?)?')
_EDIT_MARKER = re.compile(r'"oldContent"\s*:|"action"\s*:\s*"(?:CREATE|MODIFY|DELETE|RENAME)"|<{5,9} ?SEARCH')


def is_plainly_an_edit(text: str) -> bool:
    return bool(_EDIT_MARKER.search(text))


def words_before_json(text: str) -> str:
    """Of a reply that may still be arriving, the part that a person would want to read."""
    if _UNDECIDED.fullmatch(text.strip()):
        return ""
    found = _FOR_THE_SERVER.search(text)
    return text[: found.start()].strip() if found else text
