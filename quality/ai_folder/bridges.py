"""The files that point other coding tools to the .ai/ folder."""

from collections.abc import Mapping
from dataclasses import dataclass

from quality.ai_folder.sources import Source


@dataclass(frozen=True)
class Tool:
    name: str
    title: str
    bridge: str
    signs: tuple[str, ...] = ()  # Other paths that show that a repository uses it.
    variables: tuple[str, ...] = ()  # Those that its terminal sets.
    preamble: str = ""  # What a new bridge file must begin with.


_CURSOR_RULE = "---\ndescription: Read the .ai/ folder first\nalwaysApply: true\n---\n"

TOOLS = {
    tool.name: tool
    for tool in (
        Tool("agents", "Codex and others", "AGENTS.md", (".codex",), ("CODEX_SANDBOX",)),
        Tool("claude", "Claude Code", "CLAUDE.md", (".claude",), ("CLAUDECODE",)),
        Tool(
            "cursor",
            "Cursor",
            ".cursor/rules/ai-workspace.mdc",
            (".cursor", ".cursorrules"),
            ("CURSOR_TRACE_ID", "CURSOR_AGENT"),
            _CURSOR_RULE,
        ),
        Tool("windsurf", "Windsurf", ".windsurfrules", (".windsurf",)),
        Tool("copilot", "GitHub Copilot", ".github/copilot-instructions.md", (".github/instructions",)),
    )
}
USUAL_TOOL = TOOLS["agents"]
BRIDGES = tuple(tool.bridge for tool in TOOLS.values())


def tools_in(source: Source) -> list[Tool]:
    return [tool for tool in TOOLS.values() if any(map(source.type_of, (tool.bridge, *tool.signs)))]


def tool_called(words: str) -> Tool | None:
    """By what a person might write as their `ide`. Copilot is the one that comes with VS Code."""
    words = words.casefold().replace(" ", "").replace("vscode", "copilot").replace("codex", "agents")
    return next((tool for tool in TOOLS.values() if tool.name in words), None)


def tool_in_use(environment: Mapping[str, str]) -> Tool | None:
    """The one whose terminal this is. VS Code's forks also call themselves vscode, but their program's path tells."""
    named = next((tool for tool in TOOLS.values() if any(map(environment.get, tool.variables))), None)
    program = environment.get("VSCODE_GIT_ASKPASS_NODE", "")
    return named or tool_called(f"{program} {environment.get('TERM_PROGRAM', '')}")
