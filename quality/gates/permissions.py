"""The permissions gate: did the change stay within what an agent may do unasked?"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from gitops.path_rules import matches
from quad.text import counted
from quality.gates.paths import is_ci, is_configuration, is_deployment, is_memory
from quality.gates.policy import Policy, Tightening
from quality.gates.reports import Outcome, Reason, Status, listed
from quality.gates.wishes import Wishes


@dataclass(frozen=True)
class Touch:
    """One file of a change."""

    path: str
    old_path: str
    is_deleted: bool = False
    is_by_model: bool = True


def _paths(touches: Iterable[Touch]) -> list[str]:
    """Moving a file changes both places."""
    return list(dict.fromkeys(path for touch in touches for path in (touch.old_path, touch.path)))


def _blocks(found: Mapping[str, Sequence[str]]) -> Iterator[Reason]:
    return ((Status.BLOCK, f"{what}: {listed(paths)}.") for what, paths in found.items() if paths)


def _forbidden(touches: Sequence[Touch], wishes: Wishes) -> Iterator[Reason]:
    paths = _paths(touches)
    operations = [path for path in paths if is_ci(path) or is_deployment(path)]
    return _blocks(
        {
            "It deletes what nobody asked to delete": [
                touch.path for touch in touches if touch.is_deleted and not wishes.ask_to_delete(touch.path)
            ],
            "It changes CI or deployment configuration that the request does not mention": [
                path for path in operations if not wishes.mention_operations(path)
            ],
            "A model edited the team's memory": list(filter(is_memory, paths)),
        }
    )


def _forbidden_here(touches: Sequence[Touch], rules: Tightening) -> Iterator[Reason]:
    paths = _paths(touches)
    yield from _blocks(
        {
            "This repository protects": [path for path in paths if matches(rules.protected_paths, path)],
            "This repository lets no model change configuration": [
                path for path in paths if rules.block_configuration and is_configuration(path)
            ],
            "This repository lets no model delete files": [
                touch.path for touch in touches if rules.block_deletions and touch.is_deleted
            ],
        }
    )
    if rules.max_changed_files is not None and len(touches) > rules.max_changed_files:
        limit = rules.max_changed_files
        yield Status.BLOCK, f"A model changed {len(touches)} files, over this repository's limit of {limit}."


def judge_permissions(
    touches: Sequence[Touch],
    wishes: Wishes,
    policy: Policy,
    rules: Tightening,
    overlaps: Iterable[tuple[str, Sequence[str]]] = (),
) -> Outcome:
    """Only a model's edits can be blocked. `overlaps` names other open changes, each with the files in common."""
    by_model = [touch for touch in touches if touch.is_by_model]
    reasons = [*policy.applied_to("permissions", _forbidden(by_model, wishes)), *_forbidden_here(by_model, rules)]
    if len(touches) > policy.max_unflagged_files:
        reasons.append((Status.FLAG, f"It touches {len(touches)} files, more than {policy.max_unflagged_files}."))
    if configuration := list(filter(is_configuration, _paths(touches))):
        reasons.append((Status.FLAG, f"It changes configuration: {listed(configuration)}."))
    for other, paths in overlaps:
        reasons.append((Status.FLAG, f"Another open change, {other}, also touches {listed(paths)}."))
    fine = f"It touches {counted(len(touches), 'file')} and no configuration, and does nothing that is forbidden."
    details = {"not_by_model": [touch.path for touch in touches if not touch.is_by_model]}
    return Outcome.of("permissions", reasons or [(Status.PASS, fine)], details)
