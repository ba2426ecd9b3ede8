"""The thresholds that an organization sets, and the rules that a repository adds."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from quality.gates.reports import Reason, Status


@dataclass(frozen=True)
class Policy:
    max_files: int = 10
    max_decisions: int = 5
    max_layers: int = 3
    max_assumed_percent: int = 30
    max_ungrounded_percent: int = 25
    min_confidence_percent: int = 60
    min_decisions_to_block: int = 4
    max_minor_drifts: int = 2
    max_unflagged_files: int = 3
    advisory: Collection[str] = ()

    def applied_to(self, gate: str, reasons: Iterable[Reason]) -> list[Reason]:
        """An advisory gate flags what it would have blocked."""
        found = list(reasons)
        if gate not in self.advisory or all(status != Status.BLOCK for status, _ in found):
            return found
        softened = [(Status.FLAG if status == Status.BLOCK else status, text) for status, text in found]
        return [*softened, (Status.FLAG, "This would block, but the gate is advisory in this organization.")]


@dataclass(frozen=True)
class RepositoryRestrictions:
    """A repository's own blocks. They hold even where the organization has made the permissions gate advisory."""

    max_changed_files: int | None = None
    protected_paths: str = ""
    block_configuration: bool = False
    block_deletions: bool = False
