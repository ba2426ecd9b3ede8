"""A change's provenance. It is carried through fixes and revisions, so that the gates see all of it."""

from collections.abc import Iterable

from gitops.models import ChangeFile
from quality.gates.claims import Value
from quality.gates.drift import Departure
from quality.gates.removals import Removal, removal_of
from quality.gates.signal import Signal


class Output(Value):
    """One reply that was applied."""

    step: str = ""  # A reply and its fixes share one. Empty for what no plan covers, such as updating the docs.
    ticket_key: str = ""
    paths: list[str] = []
    undone: list[str] = []
    signal: Signal = Signal()
    departures: list[Departure] | None = None
    is_memory_draft: bool = False  # A person had it fill the blanks in these very files under .ai/.
    is_outside_patch: bool = False  # Another coding agent wrote it, and QUAD only applied it.


class Trail(Value):
    outputs: list[Output] = []
    kept: dict[str, str] = {}  # Who chose to keep each minor drift.
    dropped: list[str] = []  # The departures that a person had the model take out.
    removed_by_hand: list[str] = []  # Deleted or emptied by a person, after a model last wrote in them.
    is_cut: bool = False  # A person took out some of the model's edits, so what it said may no longer hold.
    requesters: list[int] = []  # Users.

    @property
    def written(self) -> set[str]:
        return {path for output in self.outputs for path in output.paths}

    def then(self, later: "Trail") -> "Trail":
        return Trail(
            outputs=[*self.outputs, *later.outputs],
            kept=self.kept | later.kept,
            dropped=sorted({*self.dropped, *later.dropped}),
            removed_by_hand=sorted(set(self.removed_by_hand) - later.written | set(later.removed_by_hand)),
            is_cut=self.is_cut or later.is_cut,
            requesters=sorted({*self.requesters, *later.requesters}),
        )

    def removals(self, files: Iterable[ChangeFile]) -> list[Removal]:
        """Those that are a model's doing."""
        written = self.written - set(self.removed_by_hand)
        return list(filter(None, (removal_of(file) for file in files if {file.path, file.old_path} & written)))
