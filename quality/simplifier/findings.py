"""What a chain's truth table shows: branches that never run, branches that overlap, and inputs that match none."""

import typing
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from quality.simplifier.covers import irredundant_cover
from quality.simplifier.expressions import MIRRORED, Expression, Literal, join
from quality.simplifier.tables import Space

_MAX_LITERALS_IN_GAPS = 2_000


@dataclass(frozen=True)
class DeadBranch:
    index: int
    reason: typing.Literal["covered", "contradictory"]

    @property
    def explanation(self) -> str:
        return "earlier branches cover it" if self.reason == "covered" else "its condition is contradictory"


def dead_branches(space: Space, tables: Sequence[int]) -> Iterator[DeadBranch]:
    remaining = space.everything
    for index, table in enumerate(tables):
        if not (taken := table & remaining):
            yield DeadBranch(index, "covered" if table else "contradictory")
        remaining ^= taken


def overlaps(tables: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    """Each pair of branches that some input satisfies together, with the rows that they share."""
    seen = 0
    for later, table in enumerate(tables):
        if table & seen:
            yield from ((earlier, later, rows) for earlier in range(later) if (rows := tables[earlier] & table))
        seen |= table


def gaps(space: Space, uncovered: int) -> Iterator[Expression]:
    """Conditions that hold only on uncovered inputs, and that together hold on all of them."""
    literals = [literal for column in space.columns for literal in (column, column.opposite)]
    covered = space.everything ^ uncovered
    while uncovered:
        # When the whole cover is too long to read, it is made a row at a time, for as long as the caller asks.
        for rows in (uncovered, uncovered & -uncovered):
            if products := irredundant_cover(rows, covered, len(space.columns), _MAX_LITERALS_IN_GAPS):
                break
        for product in products or ():
            yield (gap := _with_equalities([literals[number] for number in product]))
            uncovered &= ~space.table(gap)


def _with_equalities(product: list[Literal]) -> Expression:
    """Joins the literals, with `n == 3` for `n >= 3 && n <= 3`."""
    result = []
    for literal in product:
        if literal.operator not in (">=", "<=") or replace(literal, operator=MIRRORED[literal.operator]) not in product:
            result.append(literal)
        elif literal.operator == ">=":
            result.append(replace(literal, operator="=="))
    return join(True, result)


def describe_saving(before: tuple[int, int], after: tuple[int, int]) -> str:
    def described(size: tuple[int, int]) -> str:
        return f"{size[0]} {'branch' if size[0] == 1 else 'branches'} with {size[1]} test{'s' * (size[1] != 1)}"

    return (
        f"{described(before)} can be written as {described(after)}." if after[0] else "None of the branches is needed."
    )
