"""The drift gate: is each step still doing what the ticket, the plan and the steps before it said?"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from indexing.languages.paths import is_test
from quality.gates.claims import Value, list_of, mapping_of, path_of, text_of, word_of
from quality.gates.paths import comes_with_any_change, is_lock_file, is_session_log
from quality.gates.policy import Policy
from quality.gates.reports import Outcome, Reason, Status, listed

_ON_TRACK = ("none", "no", "on")


class Departure(Value):
    """Either a file, found by code, or something that the model reported."""

    text: str
    path: str = ""
    is_significant: bool = False

    @property
    def subject(self) -> str:
        return self.path or self.text


def read_departures(claim: Any) -> list[Departure] | None:
    """None if the model did not say."""
    if not isinstance(claim, list | dict | str):
        return None
    departures = []
    for item in list_of(claim):
        fields = mapping_of(item) or {"severity": item, "text": item}
        severity, text = word_of(fields.get("severity") or fields.get("level")), text_of(fields.get("text"))
        if severity not in _ON_TRACK and (severity or text):
            is_significant = severity in ("significant", "major", "high")
            departures.append(Departure(text=text or "The model gave no detail.", is_significant=is_significant))
    return departures


@dataclass(frozen=True)
class Step:
    """A subtask, a whole ticket, or a round of requested changes, with its fixes."""

    name: str
    paths: Sequence[str] = ()
    has_planned_files: bool = False
    claimed: Sequence[Departure] | None = None
    undone: Sequence[str] = ()  # Files in which it took back all that earlier steps had done.


@dataclass(frozen=True)
class DriftContext:
    planned: Sequence[str]  # The files of the whole plan. An entry may be a folder or a pattern.
    earlier_drifts: int = 0  # In the ticket's other changes.
    kept: Mapping[str, str] = field(default_factory=dict)  # Who chose to keep each subject.

    def includes(self, path: str) -> bool:
        entries = (path_of(entry).rstrip("/") for entry in self.planned)
        return any(path == one or path.startswith(f"{one}/") or fnmatchcase(path, one) for one in entries)


def _can_drift(path: str) -> bool:
    return not (is_test(path) or is_lock_file(path) or is_session_log(path))


def _departures(step: Step, context: DriftContext) -> Iterator[Departure]:
    undone = list(filter(_can_drift, step.undone))
    if undone:
        yield Departure(text=f"It undoes an earlier step's work on {listed(undone)}.", is_significant=True)
    for path in step.paths if step.has_planned_files else ():
        if not comes_with_any_change(path) and not context.includes(path):
            yield Departure(text=f"{path} is not in the plan.", path=path)
    yield from step.claimed or ()


def _reason(step: Step, found: Sequence[Departure], number: int, context: DriftContext, policy: Policy) -> Reason:
    """`number` counts this step among the ticket's minor drifts."""
    strays = [departure.path for departure in found if departure.path]
    texts = [departure.text for departure in found if not departure.path]
    what = " ".join([*texts, *([f"Outside the plan: {listed(strays)}."] if strays else [])])
    if any(departure.is_significant for departure in found):
        return Status.BLOCK, f"A major departure from the plan in {step.name}. {what}"
    if number > policy.max_minor_drifts:
        return Status.BLOCK, f"Too many small departures from the plan: {step.name} makes {number}. {what}"
    if all(departure.subject in context.kept for departure in found):
        return Status.PASS, f"A small departure in {step.name}, kept by {context.kept[found[0].subject]}. {what}"
    return Status.FLAG, f"A small departure from the plan in {step.name}. {what}"


def judge_drift(steps: Sequence[Step], context: DriftContext, policy: Policy) -> Outcome:
    """However many files a step strays into, it drifts once."""
    reasons: list[Reason] = []
    rows: list[dict[str, Any]] = []
    drifts = 0
    for step in steps:
        if not (found := list(_departures(step, context))):
            continue
        drifts += not any(departure.is_significant for departure in found)
        reasons.append(_reason(step, found, context.earlier_drifts + drifts, context, policy))
        is_significant = reasons[-1][0] == Status.BLOCK
        rows += [
            {"step": step.name, "text": one.text, "path": one.path, "subject": one.subject}
            | {"is_significant": is_significant, "kept_by": context.kept.get(one.subject, "")}
            for one in found
        ]
    has_plan = any(step.has_planned_files for step in steps)
    if not reasons and (has_plan or any(step.claimed is not None for step in steps)):
        reasons.append(
            (Status.PASS, f"All {len(steps)} steps keep to the plan." if steps[1:] else "It keeps to the plan.")
        )
    if not has_plan:
        reasons.append((Status.NOT_ASSESSED, "No files were planned, so files outside the plan were not looked for."))
    details = {"departures": rows, "planned": list(context.planned), "minor_drifts": drifts}
    return Outcome.of("drift", policy.applied_to("drift", reasons), details)
