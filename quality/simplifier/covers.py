"""Sums of products that are true on the rows `on` and false on the rows `off`. Other rows do not matter."""

import functools
import operator
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

Product = tuple[int, ...]  # The numbers of its literals.


class OutOfSteps(Exception):
    pass


@dataclass
class StepBudget:
    """Bounds a search by steps rather than by time, so that the same input always gets the same answer."""

    steps: int

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise OutOfSteps


def irredundant_cover(on: int, off: int, columns: int, max_literals: int) -> list[Product] | None:
    """Minato and Morreale's cover, from which no product and no literal can go. None if it would be too long.

    Literal 2n is column n, and 2n + 1 is its opposite.
    """
    products: list[Product] = []
    room = StepBudget(max_literals)
    full = [(1 << (1 << width)) - 1 for width in range(columns + 1)]

    def cover(on: int, off: int, width: int, product: Product) -> int:
        if not off:
            room.spend(len(product))
            products.append(product)
            return full[width]
        width -= 1
        half = 1 << width
        on_0, on_1, off_0, off_1 = on & full[width], on >> half, off & full[width], off >> half
        low = cover(needed, off_0, width, (2 * width + 1, *product)) if (needed := on_0 & off_1) else 0
        high = cover(needed, off_1, width, (2 * width, *product)) if (needed := on_1 & off_0) else 0
        rest = on_0 ^ on_0 & low | on_1 ^ on_1 & high
        both = cover(rest, off_0 | off_1, width, product) if rest else 0
        return low | both | (high | both) << half

    try:
        if on:
            cover(on, off, columns, ())
    except OutOfSteps:
        return None
    return products


def minimum_cover(on: int, off: int, literals: Sequence[int], effort: StepBudget) -> list[Product] | None:
    """Quine and McCluskey's method: list the prime implicants, then choose those with the fewest literals in all.

    `literals` holds each literal's table. If the steps run out, this gives the best cover so far, or None.
    """
    try:
        chart = _Chart(_primes(on, off, literals, effort), effort)
    except OutOfSteps:
        return None
    return chart.cheapest_cover() if chart.rows == on else None


def _primes(on: int, off: int, literals: Sequence[int], effort: StepBudget) -> dict[int, Product]:
    """The shortest product for each set of `on` rows that a prime implicant covers."""
    found: dict[int, Product] = {}
    step = 1 + (on | off).bit_length() // 2048  # A wide table takes longer.

    def extend(product: Product, covered: int, wrong: int, excuses: list[int]) -> None:
        # A literal's excuse is the `off` rows that it alone keeps out. In a prime implicant, each literal has one.
        if not wrong:
            if covered not in found or len(product) < len(found[covered]):
                found[covered] = product
            return
        first = product[-1] + 1 if product else 0
        effort.spend(step * (len(literals) - first + len(product)))
        for number in range(first, len(literals)):
            table = literals[number]
            if covered & table and (still_wrong := wrong & table) != wrong:
                remaining = [excuse & table for excuse in excuses]
                if all(remaining):
                    extend((*product, number), covered & table, still_wrong, [*remaining, wrong ^ still_wrong])

    extend((), on, off, [])
    return found


def _bits(number: int) -> Iterator[int]:
    while number:
        lowest = number & -number
        yield lowest.bit_length() - 1
        number ^= lowest


class _Chart:
    """The prime implicant chart, solved by branch and bound. A row is the set of primes that cover it."""

    def __init__(self, primes: dict[int, Product], effort: StepBudget) -> None:
        self.effort = effort
        self.rows = functools.reduce(operator.or_, primes, 0)
        # Primes are numbered from the shortest, so that a set's lowest bit is its cheapest member.
        ranked = sorted(primes, key=lambda rows: (len(primes[rows]), -rows.bit_count()))
        self.products = [primes[rows] for rows in ranked]
        # The fraction prefers fewer products among covers of equal length.
        self.costs = [len(product) + 1 / 1024 for product in self.products]
        effort.spend(sum(rows.bit_count() for rows in ranked))
        choices: dict[int, int] = {}
        for number, rows in enumerate(ranked):
            for row in _bits(rows):
                choices[row] = choices.get(row, 0) | 1 << number
        self.choices = list(choices.values())
        self.best: list[int] | None = None
        self.best_cost = float("inf")

    def cheapest_cover(self) -> list[Product] | None:
        with suppress(OutOfSteps):
            self._search(self.choices, [], 0)
        return None if self.best is None else [self.products[number] for number in self.best]

    def _search(self, rows: list[int], chosen: list[int], cost: float) -> None:
        rows = sorted(set(rows), key=int.bit_count)
        self.effort.spend(4 + 2 * len(rows))
        if (rows and not rows[0]) or cost + self._least_cost(rows) >= self.best_cost:
            return
        if not rows:
            self.best, self.best_cost = chosen, cost
        elif essential := sum(row for row in rows if row.bit_count() == 1):
            numbers = list(_bits(essential))
            cost += sum(self.costs[number] for number in numbers)
            self._search([row for row in rows if not row & essential], chosen + numbers, cost)
        else:
            self._branch(rows, chosen, cost)

    def _branch(self, rows: list[int], chosen: list[int], cost: float) -> None:
        self.effort.spend(len(rows) * rows[0].bit_count())
        reach = {n: sum(1 << place for place, row in enumerate(rows) if row >> n & 1) for n in _bits(rows[0])}
        tried: list[int] = []
        for number in sorted(reach, key=lambda number: self.costs[number] / reach[number].bit_count()):
            prime = 1 << number
            if not any(
                self.costs[other] <= self.costs[number] and not reach[number] & ~reach[other] for other in tried
            ):
                self._search([row for row in rows if not row & prime], [*chosen, number], cost + self.costs[number])
            tried.append(number)
            rows = [row & ~prime for row in rows]

    def _least_cost(self, rows: list[int]) -> float:
        """Rows that share no prime need one each."""
        used, cost = 0, 0.0
        for row in rows:
            if not row & used:
                used |= row
                cost += self.costs[(row & -row).bit_length() - 1]
        return cost
