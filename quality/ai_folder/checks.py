"""What is wrong with a repository's .ai/ folder."""

from collections.abc import Iterator
from datetime import timedelta

from quality.ai_folder.analysis import what_is_stale
from quality.ai_folder.bridges import BRIDGES
from quality.ai_folder.findings import BrokenFile, Finding, Kind
from quality.ai_folder.history import last_worked_on, rewritten_decisions
from quality.ai_folder.layout import AGENTS, ANALYSIS, DECISIONS, FILES, FOLDER, LOCAL, PROSE, SESSIONS, WORKSPACE
from quality.ai_folder.local import read_local
from quality.ai_folder.markdown import is_blank, text_of, without_block, written_part
from quality.ai_folder.peers import read_workspace
from quality.ai_folder.references import References
from quality.ai_folder.sessions import date_of, logs_in
from quality.ai_folder.sources import Source

MAX_TIME_WITHOUT_A_LOG = timedelta(days=7)


def check(source: Source) -> list[Finding]:
    if source.type_of(FOLDER.rstrip("/")) is None:
        return [Finding(Kind.MISSING, FOLDER, "There is no such folder. Scaffold it.")]
    found = [*_presence(source), *_analysis(source), *_settings(source), *_references(source)]
    return [*found, *(rewritten_decisions(source) if DECISIONS in source else ()), *_logs(source)]


def _presence(source: Source) -> Iterator[Finding]:
    for path, holds in FILES.items():
        text = text_of(source, path)
        if source.type_of(path) not in ("file", "link"):
            yield Finding(Kind.MISSING, path, f"It should hold {holds}. Scaffolding adds it.")
        elif path in source and not (written_part(text) or "<!--" in text):
            remedy = "Scaffolding fills it." if is_blank(source, path) else "Write it, or delete it and scaffold."
            yield Finding(Kind.EMPTY, path, f"It should hold {holds}. {remedy}")


def _analysis(source: Source) -> Iterator[Finding]:
    if not is_blank(source, ANALYSIS) and (reason := what_is_stale(source)):
        yield Finding(Kind.STALE, ANALYSIS, f"{reason} Refresh it.")


def _settings(source: Source) -> Iterator[Finding]:
    for path, read in ((WORKSPACE, read_workspace), (LOCAL, read_local)):
        try:
            if not is_blank(source, path):
                read(source)
        except BrokenFile as broken:
            yield broken.finding


def _references(source: Source) -> Iterator[Finding]:
    """Decisions and logs tell of the past, so they may name files that are gone."""
    try:
        peers = [peer.name for peer in read_workspace(source).peers]
    except BrokenFile:
        peers = []
    references = References(source, elsewhere=[name for name in peers if not source.type_of(name)])
    texts = {path: text_of(source, path) for path in (AGENTS, *PROSE, *BRIDGES) if path != DECISIONS}
    for path, text in (texts | {ANALYSIS: without_block(text_of(source, ANALYSIS))}).items():
        for line, target in references.broken_in(path, text):
            # What else another tool's file says is not the folder's affair.
            if path not in BRIDGES or (target.startswith(FOLDER) and target not in (*FILES, SESSIONS)):
                yield Finding(Kind.BROKEN_REFERENCE, path, f"{target} does not exist. Correct or remove it.", line)


def _logs(source: Source) -> Iterator[Finding]:
    logs = logs_in(source.session_paths())
    logged, worked = date_of(logs[0]) if logs else None, last_worked_on(source)
    if logged is None:
        yield Finding(Kind.NO_LOG, SESSIONS, "No file here is named by a date, as in 2030-01-31.md. Log your work.")
    elif worked and worked - logged > MAX_TIME_WITHOUT_A_LOG:
        message = f"The code changed on {worked}, and the latest log is of {logged}. Log your work, or use the hook."
        yield Finding(Kind.NO_LOG, SESSIONS, message)


def unwritten_files(source: Source) -> list[str]:
    """Those that still hold only the scaffold's questions. That is no fault."""
    return [path for path in PROSE if path != DECISIONS and path in source and not written_part(text_of(source, path))]
