"""The one place that runs a repository's code."""

from quality.sandbox.bubblewrap import SandboxUnavailable, find_bubblewrap
from quality.sandbox.rooms import Command, Room, is_sandboxed, room_above, room_for_setup
from quality.sandbox.watching import Outcome

__all__ = [
    "Command",
    "Outcome",
    "Room",
    "SandboxUnavailable",
    "find_bubblewrap",
    "is_sandboxed",
    "room_above",
    "room_for_setup",
]
