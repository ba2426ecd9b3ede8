"""Writes analysis.md, and checks whether it is stale."""

import re

from quad.core.errors import Conflict
from quality.ai_folder.layout import ANALYSIS
from quality.ai_folder.markdown import block_in, text_of, with_block
from quality.ai_folder.sources import Source
from quality.ai_folder.survey import Survey
from quality.ai_folder.templates import render_file

# A count may be off by this share, or by this many files, before the analysis is stale. Or every commit would do it.
TOLERATED_SHARE = 0.1
TOLERATED_FILES = 2

_COUNT = re.compile(r"(\d[\d,]*) files?\b")


def analysis_file(survey: Survey) -> bytes:
    """What people have written around the generated part stays."""
    return with_block(survey.source, ANALYSIS, render_file("analysis.md", survey=survey))


def refreshed(source: Source) -> dict[str, bytes]:
    """The files to write: none, if nothing has changed."""
    if source.type_of(".ai") is None:
        raise Conflict(f"{source.name} has no .ai/ folder to refresh. Scaffold it first.", code="no_memory")
    if obstacle := source.obstacle_to(ANALYSIS):
        raise Conflict(f"{ANALYSIS} cannot be written, because {obstacle}.")
    content = analysis_file(Survey(source))
    return {} if content == source.get(ANALYSIS) else {ANALYSIS: content}


def _statements(analysis: str) -> dict[str, list[int]]:
    """Each line's words, with its counts. A formatter's spacing, bullets and escapes do not matter."""
    lines = (" ".join(line.replace("\\", "").split()).lstrip("-*+ ") for line in analysis.split("\n"))
    return {
        _COUNT.sub("… files", line): [int(count.replace(",", "")) for count in _COUNT.findall(line)]
        for line in lines
        if line
    }


def what_is_stale(source: Source) -> str:
    """The first thing in which the analysis and the code differ, or nothing."""
    stored = block_in(text_of(source, ANALYSIS))
    if stored is None:
        return "It has no generated part."
    said, true = _statements(stored), _statements(render_file("analysis.md", survey=Survey(source)))
    for words, counts in true.items():
        if words not in said:
            return f"It does not say “{_shortened(words)}”."
        for old, new in zip(said[words], counts, strict=False):
            if abs(new - old) > max(TOLERATED_FILES, TOLERATED_SHARE * old):
                return f"“{_shortened(words)}” counts {old:,}, and there are {new:,} now."
    return next((f"“{_shortened(words)}” no longer holds." for words in said if words not in true), "")


def _shortened(words: str) -> str:
    return words if len(words) <= 120 else f"{words[:50]} … {words[-65:]}"
