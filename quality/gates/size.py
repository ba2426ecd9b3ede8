"""The size gate: is the ticket small enough for one review?"""

import posixpath
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Any

from indexing.languages.paths import is_test
from quad.core.text import counted
from quality.gates.claims import Value, list_of, mapping_of, path_of, texts_of, word_of
from quality.gates.policy import Policy
from quality.gates.reports import Outcome, Reason, Status, not_assessed

_NOT_LAYERS = {"test", "tests", "testing", "doc", "docs", "documentation"}  # Any layer's work brings these.


class Choice(StrEnum):
    SPLIT = "split"
    WHOLE = "whole"


class Size(Value):
    files: list[str] = []
    components: list[str] = []
    layers: list[str] = []
    decisions: list[str] = []
    decision_count: int | None = None
    uncertainty: str = ""


def _layers(claim: Any) -> list[str]:
    return [layer for layer in dict.fromkeys(map(str.lower, texts_of(claim))) if layer not in _NOT_LAYERS]


def read_size(claim: Mapping[str, Any], subtasks: Iterable[Any] = (), edited: Iterable[str] = ()) -> Size:
    """Files and layers are counted from the plan itself, so that a modest summary cannot hide a large one."""
    steps = [mapping_of(subtask) for subtask in subtasks]
    named = [path_of(path) for source in (claim, *steps) for path in list_of(source.get("suggested_files"))]
    files = list(dict.fromkeys(filter(None, [*named, *edited])))
    folders = dict.fromkeys(posixpath.dirname(path) or "." for path in files if not is_test(path))
    given = claim.get("decisions")
    decisions = texts_of(given) if isinstance(given, list) else []
    uncertainty = word_of(claim.get("uncertainty"))
    return Size(
        files=files,
        components=texts_of(claim.get("components")) or list(folders),
        layers=max(_layers(claim.get("affected_layers")), _layers([step.get("layer") for step in steps]), key=len),
        decisions=decisions,
        decision_count=len(decisions) if isinstance(given, list) else given if type(given) is int else None,
        uncertainty=uncertainty if uncertainty in ("low", "medium", "high") else "",
    )


def _measures(size: Size, policy: Policy) -> list[dict[str, Any]]:
    rows = (
        ("file", len(size.files) or None, policy.max_files, size.files),
        ("component", len(size.components) or None, None, size.components),
        ("independent decision", size.decision_count, policy.max_decisions, size.decisions),
        ("layer", len(size.layers) or None, policy.max_layers, size.layers),
    )
    return [
        {"noun": noun, "count": count, "limit": limit, "names": names, "is_over": _is_over(count, limit)}
        for noun, count, limit, names in rows
    ]


def _is_over(count: int | None, limit: int | None) -> bool:
    return count is not None and limit is not None and count > limit


def judge_size(size: Size | None, policy: Policy, choice: str = "") -> Outcome:
    if size is None:
        return not_assessed("size", "No analysis has sized this work.")
    measures = _measures(size, policy)
    details = {"measures": measures, "uncertainty": size.uncertainty}
    excess = [
        f"{counted(row['count'], row['noun'])}, over the limit of {row['limit']}." for row in measures if row["is_over"]
    ]
    excess += ["Its uncertainty is high."] if size.uncertainty == "high" else []
    reasons: list[Reason]
    if excess and choice == Choice.SPLIT:
        reasons = [(Status.PASS, text) for text in ("It was split into subtasks.", *excess)]
    elif excess and choice == Choice.WHOLE:
        reasons = [(Status.FLAG, text) for text in ("A person chose to go ahead whole.", *excess)]
    elif excess:
        reasons = policy.applied_to("size", [(Status.BLOCK, text) for text in excess])
    elif size.files or size.decision_count is not None or size.uncertainty:
        facts = [counted(row["count"], row["noun"]) for row in measures if row["count"] is not None]
        facts += [f"{size.uncertainty} uncertainty"] if size.uncertainty else []
        reasons = [(Status.PASS, f"Small enough for one review: {', '.join(facts)}.")]
    else:  # Layers alone can show that work is large, but not that it is small.
        reasons = [(Status.NOT_ASSESSED, "The analysis gave no files, decisions or uncertainty.")]
    return Outcome.of("size", reasons, details)
