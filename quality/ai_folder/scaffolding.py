"""Works out the files that give a repository its .ai/ folder. It writes nothing itself."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from indexing.codemap.facts import Section
from quad.core.errors import Conflict
from quality.ai_folder.analysis import analysis_file
from quality.ai_folder.bridges import USUAL_TOOL, Tool, tools_in
from quality.ai_folder.layout import ANALYSIS, FILES, LOCAL, SESSIONS
from quality.ai_folder.markdown import appended, block_in, is_blank, text_of, with_block
from quality.ai_folder.purpose import purpose_of
from quality.ai_folder.sessions import logs_in
from quality.ai_folder.sources import Source, ignored_by
from quality.ai_folder.survey import Survey
from quality.ai_folder.templates import render_file
from quality.ai_folder.yaml_files import as_yaml

MAX_FOLDERS = 18

_PARTLY_KNOWN = re.compile(r"…|\$\{")  # A route that is put together at run time.
_STYLE_FILE = re.compile(
    r"\.(?:editorconfig|flake8|rubocop\.yml|clang-format|(?:eslint|prettier)rc[\w.]*)"
    r"|\.?(?:ruff|rustfmt)\.toml|(?:eslint|prettier)\.config\.\w+|biome\.jsonc?"
)


@dataclass
class Scaffold:
    files: dict[str, bytes] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)  # Each says why.


def _facts(survey: Survey) -> dict[str, Any]:
    source, codemap = survey.source, survey.codemap
    folders = [fact for fact in codemap.section(Section.ARCHITECTURE) if not fact.group]
    return {
        "files": FILES,
        "purpose": purpose_of(source.unrestricted_files),
        "entry_points": survey.entry_points,
        "folders": sorted(
            sorted(folders, key=lambda fact: fact.name.count("/"))[:MAX_FOLDERS], key=lambda fact: fact.name
        ),
        "tools": survey.tools,
        "libraries": survey.own_libraries,
        "style_files": list(filter(_STYLE_FILE.fullmatch, survey.kinds)),
        "tables": codemap.section(Section.TABLES),
        "endpoints": [fact for fact in codemap.section(Section.ENDPOINTS) if not _PARTLY_KNOWN.search(fact.name)],
        "has_tests": bool(survey.test_places),
        "workspace": as_yaml({"name": source.name, "peers": []}),
    }


def ignoring(source: Source, name: str) -> dict[str, bytes]:
    """.gitignore with this file in it, unless it is there."""
    if ignored_by(source).match_file(name) or source.obstacle_to(".gitignore"):
        return {}
    return {".gitignore": appended(source, ".gitignore", f"# One developer's own settings for .ai/\n/{name}")}


def scaffold(source: Source, *, today: date, tools: Sequence[Tool] | None = None, developer: str = "") -> Scaffold:
    """Only what is missing is added. With no `tools` chosen, the bridges are for those that the repository uses."""
    if obstacle := source.obstacle_to(f"{SESSIONS}log.md"):
        raise Conflict(f"The .ai/ folder cannot be written, because {obstacle}.")
    result, survey = Scaffold(), Survey(source)

    def is_free(path: str) -> bool:
        if obstacle := source.obstacle_to(path):
            result.skipped.append(f"Left {path} alone, because {obstacle}.")
        return not obstacle

    wanted = [path for path in FILES if is_free(path) and is_blank(source, path) and path != ANALYSIS]
    facts = _facts(survey) if wanted else {}
    for path in wanted:
        result.files[path] = render_file(posixpath.basename(path), **facts).encode()
    if not source.obstacle_to(ANALYSIS) and block_in(text_of(source, ANALYSIS)) is None:
        result.files[ANALYSIS] = analysis_file(survey)
    first_log = f"{SESSIONS}{today}-scaffold.md"
    if not logs_in(source.session_paths()) and not source.type_of(first_log):
        result.files[first_log] = render_file("first_log.md", today=today, developer=developer).encode()

    for tool in (tools_in(source) or [USUAL_TOOL]) if tools is None else tools:
        if is_free(tool.bridge) and block_in(text_of(source, tool.bridge)) is None:
            start = {tool.bridge: tool.preamble.encode()} if is_blank(source, tool.bridge) else source
            result.files[tool.bridge] = with_block(start, tool.bridge, render_file("bridge.md"))
    result.files |= ignoring(source, LOCAL)
    return result
