"""Turns sums into the geometry of a chart, in percent, so that the SVG stretches and its text does not."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from agents.gateway.billing.prices import round_up

GAP = 0.25  # Of a column's slot.
LOWEST_COLUMN = 1.0  # A day that cost anything is told apart from one that cost nothing.


@dataclass(frozen=True)
class Column:
    day: date
    usd: Decimal
    x: float
    width: float
    height: float

    @property
    def y(self) -> float:
        return 100 - self.height


@dataclass(frozen=True)
class DayChart:
    columns: list[Column]
    top_usd: Decimal

    @property
    def middle_usd(self) -> Decimal:
        return self.top_usd / 2

    @property
    def dearest(self) -> Column:
        return max(self.columns, key=lambda column: column.usd)

    @property
    def middle(self) -> Column:
        return self.columns[len(self.columns) // 2]


def day_chart(by_day: Mapping[date, Decimal]) -> DayChart:
    top, slot = round_up(max(by_day.values())), 100 / len(by_day)
    columns = [
        Column(
            day,
            usd,
            (number + GAP / 2) * slot,
            slot * (1 - GAP),
            max(float(100 * usd / top), LOWEST_COLUMN * bool(usd)),
        )
        for number, (day, usd) in enumerate(by_day.items())
    ]
    return DayChart(columns, top)
