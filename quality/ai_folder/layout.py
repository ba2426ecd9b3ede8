"""The files of the .ai/ folder."""

from collections.abc import Iterable

FOLDER = ".ai/"
SESSIONS = ".ai/sessions/"

AGENTS = ".ai/agents.md"
OVERVIEW = ".ai/overview.md"
ANALYSIS = ".ai/analysis.md"
CODEGEN = ".ai/codegen.md"
MODEL = ".ai/model.md"
CONTRACTS = ".ai/contracts.md"
DECISIONS = ".ai/decisions.md"
RULES = ".ai/rules.md"
WORKSPACE = ".ai/workspace.yaml"

# One developer's own, and never committed.
LOCAL = "local.md"
MANIFEST = "workspace-manifest.yaml"

# In reading order, each with what it holds.
FILES = {
    AGENTS: "how an agent works here",
    OVERVIEW: "purpose, services, architecture, consumers and non-goals",
    ANALYSIS: "stack, structure, dependencies and tests, generated from the code",
    CODEGEN: "patterns, anti-patterns, boundaries and style",
    MODEL: "entities, invariants, glossary and flows",
    CONTRACTS: "what this repository exposes and consumes",
    DECISIONS: "what was decided, by whom and why",
    RULES: "what must always hold",
    WORKSPACE: "the peers, and the contracts with each",
}
PROSE = (OVERVIEW, CODEGEN, MODEL, CONTRACTS, DECISIONS, RULES)


def has_memory(paths: Iterable[str]) -> bool:
    return any(path.startswith(FOLDER) for path in paths)
