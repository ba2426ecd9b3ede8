"""What was paid or sent, against a named alternative."""

from dataclasses import dataclass
from decimal import Decimal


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
