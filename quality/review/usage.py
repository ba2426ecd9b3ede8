"""What model calls have cost. Only `agents` knows, so it is asked by a signal."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any, cast
from uuid import UUID

from django.dispatch import Signal

from tickets.models import Ticket

# jobs (ids), tickets. Its receiver answers with the `Spending` on the calls made for any of them.
spending_requested = Signal()


@dataclass(frozen=True)
class Spending:
    input_tokens: int
    output_tokens: int
    cost_usd: Decimal
    calls: int
    # The names of those that answered.
    models: list[str]
    started_at: datetime | None

    def as_data(self) -> dict[str, Any]:
        tokens = {"input": self.input_tokens, "output": self.output_tokens}
        return {"tokens_used": tokens, "cost_usd": float(self.cost_usd)}


def spending(*, jobs: Iterable[UUID | None] = (), tickets: Sequence[Ticket] = ()) -> Spending:
    [(_, answer)] = spending_requested.send(Spending, jobs=list(filter(None, jobs)), tickets=tickets)
    return cast(Spending, answer)
