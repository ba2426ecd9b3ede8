"""Adds a replay's trials up for each model, and works out what two models would do together."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import permutations
from statistics import NormalDist, median
from typing import Any

from django.db.models import Count, Q, Sum

from agents.gateway.activities import Activity
from agents.gateway.billing.prices import ZERO
from agents.gateway.billing.subtotals import total
from agents.gateway.models import Operation
from agents.replay.models import Replay, Trial
from quality.evidence.verdicts import Verdict

_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Row:
    """A judged trial, with what it used."""

    trial: Trial
    cost_usd: Decimal = ZERO
    first_attempt_usd: Decimal = ZERO
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    calls: int = 0

    def as_data(self) -> dict[str, Any]:
        trial = self.trial
        used = {name: getattr(self, name) for name in ("input_tokens", "cached_tokens", "output_tokens", "calls")}
        outcome = {"solved": trial.is_solved, "verdict": trial.verdict or None, "cost_usd": float(self.cost_usd)}
        return {"commit": trial.task.commit, "model": trial.model_name, **outcome, **used}


def wilson_interval(successes: int, count: int) -> tuple[float, float]:
    """At 95%. Unlike the usual interval, it stays honest for few trials and at 0 or 100%."""
    middle = (successes + _Z**2 / 2) / (count + _Z**2)
    half = _Z * math.sqrt(successes * (count - successes) / count + _Z**2 / 4) / (count + _Z**2)
    return max(0.0, middle - half), min(1.0, middle + half)


@dataclass(frozen=True)
class Score:
    label: str
    count: int
    solved: int
    cost_usd: Decimal

    @property
    def percent(self) -> int:
        return round(100 * self.solved / self.count)

    @property
    def interval(self) -> tuple[int, int]:
        low, high = wilson_interval(self.solved, self.count)
        return round(100 * low), round(100 * high)

    @property
    def usd_per_task(self) -> Decimal:
        return self.cost_usd / self.count

    @property
    def usd_per_solved(self) -> Decimal | None:
        return self.cost_usd / self.solved if self.solved else None


@dataclass(frozen=True)
class ModelScore(Score):
    rows: Sequence[Row]

    @property
    def model_id(self) -> int | None:
        return self.rows[0].trial.model_id

    @property
    def seconds(self) -> int:
        return round(median(row.trial.seconds for row in self.rows))

    @property
    def agreed(self) -> int:
        """QUAD said `verified` of what was solved, and anything else of what was not."""
        return sum((row.trial.verdict == Verdict.VERIFIED) == row.trial.is_solved for row in self.rows)

    @property
    def wrongly_verified(self) -> int:
        return sum(row.trial.verdict == Verdict.VERIFIED and not row.trial.is_solved for row in self.rows)


@dataclass(frozen=True)
class Cascade(Score):
    cheap: ModelScore
    strong: ModelScore
    handed_over: int


def spent_on(replay: Replay) -> Decimal:
    """With rewording, and trials that did not end."""
    return total(replay.repository.organization.operations.filter(run__job__subject=replay.job_subject))


def rows_of(replay: Replay) -> list[Row]:
    trials = list(replay.trials.exclude(is_solved=None).defer("diff", "task__diff", "task__tests"))
    operations = Operation.objects.filter(run__job__in=[trial.job_id for trial in trials]).order_by()
    sums = operations.values_list("run__job").annotate(
        cost=Sum("cost_usd"),
        first=Sum("cost_usd", filter=Q(activity=Activity.IMPLEMENT), default=ZERO),
        sent=Sum("input_tokens"),
        cached=Sum("cached_tokens"),
        received=Sum("output_tokens"),
        calls=Count("pk"),
    )
    used = {job_id: figures for job_id, *figures in sums}
    return [Row(trial, *used.get(trial.job_id, ())) for trial in trials]


def scores_of(rows: Sequence[Row]) -> list[ModelScore]:
    """Cheapest first."""
    by_model: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in rows:
        by_model[row.trial.model_name, row.trial.provider_name].append(row)
    names, scores = [name for name, _ in by_model], []
    for (name, provider), own in by_model.items():
        label = name if names.count(name) == 1 else f"{provider}/{name}"
        solved, cost = sum(bool(row.trial.is_solved) for row in own), sum((row.cost_usd for row in own), ZERO)
        scores.append(ModelScore(label, len(own), solved, cost, own))
    return sorted(scores, key=lambda score: score.usd_per_task)


def _cascade(cheap: ModelScore, strong: ModelScore) -> Cascade:
    """As routing would do it: the strong model takes over when the first verification fails.

    It is taken to solve what it solved alone, at its whole cost.
    """
    strongs = {row.trial.task_id: row for row in strong.rows}
    pairs = [(row, strongs[row.trial.task_id]) for row in cheap.rows if row.trial.task_id in strongs]
    solved = sum(bool((second if first.trial.was_red else first).trial.is_solved) for first, second in pairs)
    costs = (one.first_attempt_usd + other.cost_usd if one.trial.was_red else one.cost_usd for one, other in pairs)
    label, handed_over = f"{cheap.label}, then {strong.label}", sum(first.trial.was_red for first, _ in pairs)
    return Cascade(label, len(pairs), solved, sum(costs, ZERO), cheap, strong, handed_over)


def best_cascade(scores: Sequence[ModelScore]) -> Cascade | None:
    """The pair that solves the most, and of those the cheapest."""
    pairs = (_cascade(one, other) for one, other in permutations(scores, 2) if one.usd_per_task < other.usd_per_task)
    return max((one for one in pairs if one.count), key=lambda one: (one.percent, -one.usd_per_task), default=None)
