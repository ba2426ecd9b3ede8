"""Where an error is cured. Pass one to a QuadError as `link`, and show it with components/error_link.html."""

from typing import TypedDict

OPERATOR = "operator"


class Link(TypedDict):
    text: str  # What to do there, such as "Raise the budget".
    url: str
    need: str  # The role that may do it, or OPERATOR. Others see only the error's message.
