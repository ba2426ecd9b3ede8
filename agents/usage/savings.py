"""What was paid or sent, against a named alternative."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any


@dataclass(frozen=True)
class Saving:
    baseline: Decimal | int
    actual: Decimal | int

    @property
    def saved(self) -> Decimal | int:
        """Negative when the baseline would have been less."""
        return self.baseline - self.actual

    @property
    def percent(self) -> int:
        return int(100 * self.saved / self.baseline) if self.baseline else 0


def code_saving(parts: list[dict[str, Any]], baseline_tokens: int) -> Saving | None:
    """All the code in a transcript, including what the model asked to see, against the ten best files sent whole."""
    sent = sum(part["tokens"] for part in parts if part["source"] in ("code", "look", "output"))
    return Saving(baseline_tokens, sent) if baseline_tokens and parts else None
