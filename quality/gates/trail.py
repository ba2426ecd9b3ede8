"""How a change came to be. It follows the change through its fixes and revisions, so no gate forgets anything."""

from quality.gates.claims import Value
from quality.gates.drift import Departure
from quality.gates.signal import Signal


class Output(Value):
    """One reply that was applied."""

    step: str = ""  # A reply and its fixes share one. Empty for what no plan covers, such as updating the docs.
    ticket_key: str = ""
    paths: list[str] = []
    deleted: list[str] = []
    undone: list[str] = []
    signal: Signal = Signal()
    departures: list[Departure] | None = None


class Trail(Value):
    outputs: list[Output] = []
    asked: list[str] = []  # People's words, beyond the ticket's.
    kept: dict[str, str] = {}  # Who chose to keep each minor drift.
    requesters: list[int] = []  # Users.

    def then(self, later: "Trail") -> "Trail":
        return Trail(
            outputs=[*self.outputs, *later.outputs],
            asked=list(dict.fromkeys([*self.asked, *later.asked])),
            kept=self.kept | later.kept,
            requesters=sorted({*self.requesters, *later.requesters}),
        )
