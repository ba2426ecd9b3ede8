"""Places scores on a plot of solved against cost, in percent of its width and height."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from agents.gateway.billing.prices import round_up
from agents.replay.results import Cascade, Score


@dataclass(frozen=True)
class Point:
    score: Score
    x: int
    y: int
    top: int  # Of the interval.
    bottom: int
    is_cascade: bool


@dataclass(frozen=True)
class Plot:
    points: list[Point]
    most_usd: Decimal

    @property
    def middle_usd(self) -> Decimal:
        return self.most_usd / 2


def plot_of(scores: Sequence[Score]) -> Plot:
    most, points = round_up(max(score.usd_per_task for score in scores) * Decimal("1.05")), []
    for score in scores:
        low, high = score.interval
        x = round(100 * score.usd_per_task / most)
        points.append(Point(score, x, 100 - score.percent, 100 - high, 100 - low, isinstance(score, Cascade)))
    return Plot(points, most)
