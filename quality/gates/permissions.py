"""The permissions gate: did the change stay within what an agent may do by itself?"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from gitops.path_rules import matches
from quad.core.text import counted
from quality.gates.paths import comes_with_any_change, is_ci_or_deployment, is_configuration, is_memory
from quality.gates.policy import Policy, RepositoryRestrictions
from quality.gates.reports import Outcome, Reason, Status, listed


@dataclass(frozen=True)
class TouchedFile:
    """One file of a change."""

    path: str
    old_path: str
    is_removed: bool = False  # Deleted or emptied, by a model.
    is_by_model: bool = True
    is_memory_draft: bool = False


def _paths(touches: Iterable[TouchedFile]) -> list[str]:
    """Moving a file changes both places."""
    return list(dict.fromkeys(path for touch in touches for path in (touch.old_path, touch.path)))


def _blocks(found: Mapping[str, Sequence[str]]) -> Iterator[Reason]:
    return ((Status.BLOCK, f"{what}: {listed(paths)}.") for what, paths in found.items() if paths)


def _forbidden(touches: Sequence[TouchedFile]) -> Iterator[Reason]:
    paths = _paths(touches)
    return _blocks(
        {
            "A model changed CI or deployment configuration": list(filter(is_ci_or_deployment, paths)),
            "A model edited the team's memory": list(filter(is_memory, paths)),
        }
    )


def _forbidden_here(touches: Sequence[TouchedFile], rules: RepositoryRestrictions) -> Iterator[Reason]:
    paths = _paths(touches)
    yield from _blocks(
        {
            "This repository protects": [path for path in paths if matches(rules.protected_paths, path)],
            "This repository lets no model change configuration": [
                path for path in paths if rules.block_configuration and is_configuration(path)
            ],
            "This repository lets no model delete or empty files": [
                touch.path for touch in touches if rules.block_deletions and touch.is_removed
            ],
        }
    )
    if rules.max_changed_files is not None and len(touches) > rules.max_changed_files:
        limit = rules.max_changed_files
        yield Status.BLOCK, f"A model changed {len(touches)} files, over this repository's limit of {limit}."


def judge_permissions(
    touches: Sequence[TouchedFile],
    policy: Policy,
    rules: RepositoryRestrictions,
    overlaps: Iterable[tuple[str, Sequence[str]]] = (),
) -> Outcome:
    """Only a model's edits can be blocked. `overlaps` names other open changes, each with the files in common."""
    by_model = [touch for touch in touches if touch.is_by_model]
    edits = [touch for touch in by_model if not touch.is_memory_draft]
    reasons = [*policy.applied_to("permissions", _forbidden(edits)), *_forbidden_here(edits, rules)]
    if removed := [touch.old_path for touch in by_model if touch.is_removed]:
        reasons.append((Status.FLAG, f"A model deleted or emptied {listed(removed)}."))
    if drafted := [touch.path for touch in by_model if touch.is_memory_draft]:
        reasons.append((Status.FLAG, f"A model drafted prose in {listed(drafted)}."))
    if (count := sum(not comes_with_any_change(touch.path) for touch in touches)) > policy.max_unflagged_files:
        reasons.append((Status.FLAG, f"It touches {count} source files, more than {policy.max_unflagged_files}."))
    if configuration := list(filter(is_configuration, _paths(touches))):
        reasons.append((Status.FLAG, f"It changes configuration: {listed(configuration)}."))
    for other, paths in overlaps:
        reasons.append((Status.FLAG, f"Another open change, {other}, also touches {listed(paths)}."))
    fine = f"It touches {counted(len(touches), 'file')} and no configuration, and does nothing that is forbidden."
    details = {"not_by_model": [touch.path for touch in touches if not touch.is_by_model]}
    return Outcome.of("permissions", reasons or [(Status.PASS, fine)], details)
