"""The one place that runs a repository's code."""

from quality.sandbox.bubblewrap import SandboxUnavailable, find_bubblewrap
from quality.sandbox.processes import Outcome
from quality.sandbox.sandbox import Command, Sandbox, sandbox_for_setup, sandbox_from_setup
from quality.sandbox.toolchains import is_sandboxed

__all__ = [
    "Command",
    "Outcome",
    "Sandbox",
    "SandboxUnavailable",
    "find_bubblewrap",
    "is_sandboxed",
    "sandbox_for_setup",
    "sandbox_from_setup",
]
