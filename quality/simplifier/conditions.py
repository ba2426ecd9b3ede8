"""The shortest way found to write one condition, given the rows where it must be true and where it must be false."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import and_

from quality.simplifier.covers import Product, StepBudget, irredundant_cover, minimum_cover
from quality.simplifier.expressions import FALSE, TRUE, Expression, Literal, Not, in_order, join, length_of
from quality.simplifier.tables import Space

MAX_ROWS_FOR_A_MINIMUM = 256
_STEPS = 600_000
_MAX_LITERALS_TO_PRUNE = 2_000
_MAX_LITERALS_TO_FACTOR = 256  # Beyond this, a flat list reads better than a deep nest.


class Minimiser:
    def __init__(self, space: Space) -> None:
        self.space = space
        self.is_small = space.everything.bit_count() <= MAX_ROWS_FOR_A_MINIMUM
        self._effort = StepBudget(_STEPS)
        self._columns = [literal for column in space.columns for literal in (column, column.opposite)]
        self._vocabulary = _vocabulary(space)
        self._places = {name: place for place, name in enumerate(dict.fromkeys(it.variable for it in space.literals))}
        self._minimums: dict[tuple[int, int], list[Expression]] = {}

    def shortest(self, on: int, off: int, *, max_literals: int, written: Expression | None = None) -> Expression | None:
        """Among equals, what was `written` wins. None if everything found has more than `max_literals`."""
        if not on or not off:
            return TRUE if on else FALSE
        if written is not None and max_literals <= _MAX_LITERALS_TO_PRUNE:
            shorter = pruned(self.space, written, on, off)
            written, max_literals = min((written, shorter), key=length_of), length_of(shorter)
        room = max_literals if written is None else max_literals - 1
        found = min(self._covers(on, off, room), key=length_of, default=None) if room else None
        return in_order(found, self._place) if found and length_of(found) <= room else written

    def _covers(self, on: int, off: int, max_literals: int) -> Iterator[Expression]:
        if self.is_small:
            if (on, off) not in self._minimums:
                self._minimums[on, off] = list(minimum_forms(self.space, on, off, self._vocabulary, self._effort))
            yield from self._minimums[on, off]
        room = max(max_literals, min(4 * max_literals, _MAX_LITERALS_TO_FACTOR))  # Factoring may yet shorten it.
        opposites = [literal.opposite for literal in self._columns]
        for is_sum, rows, literals in ((True, (on, off), self._columns), (False, (off, on), opposites)):
            if products := irredundant_cover(*rows, len(self.space.columns), room):
                yield _expression(products, literals, is_sum)

    def _place(self, literal: Literal) -> tuple[int, int]:
        """Variables come in the order of the request, and a range starts from its lower end."""
        return self._places[literal.variable], literal.constant


def _vocabulary(space: Space) -> list[Expression]:
    """One literal for each table that a single test can have, in the request's own words where it has them."""
    literals = [*space.literals, *(literal.opposite for literal in space.literals)]
    comparisons = [literal for literal in space.literals if literal.is_comparison]
    for literal in {(literal.variable, literal.constant): literal for literal in comparisons}.values():
        for operator in ("<", "<=", "=="):
            if space.decides(other := Literal(literal.variable, operator, literal.constant)):
                literals += [other, other.opposite]
    by_table: dict[int, Expression] = {}
    for literal in literals:
        by_table.setdefault(space.table(literal), literal)
    return list(by_table.values())


def minimum_forms(
    space: Space, on: int, off: int, literals: Sequence[Expression], effort: StepBudget
) -> Iterator[Expression]:
    """The minimum sum of products and the minimum product of sums, each with its common parts taken out."""
    tables = [space.table(literal) for literal in literals]
    opposites = [space.everything ^ table for table in tables]
    for is_sum, problem in ((True, (on, off, tables)), (False, (off, on, opposites))):
        share = StepBudget(allowed := effort.steps // 2)  # One hard search must not starve all that follow.
        products = minimum_cover(*problem, share)
        effort.steps -= allowed - max(share.steps, 0)
        if products:
            yield _expression(products, literals, is_sum)


def _expression(products: Sequence[Product], literals: Sequence[Expression], is_sum: bool) -> Expression:
    def flat(products: Sequence[Product]) -> list[Expression]:
        return [join(is_sum, (literals[number] for number in product)) for product in products]

    def factored(products: Sequence[Product]) -> Expression:
        counts = Counter(number for product in products for number in product)
        if not all(products) or max(counts.values(), default=0) < 2:
            return join(not is_sum, flat(products if all(products) else [()]))
        common = counts.most_common(1)[0][0]
        inside = [tuple(number for number in product if number != common) for product in products if common in product]
        outside = [product for product in products if common not in product]
        return join(not is_sum, [join(is_sum, [literals[common], factored(inside)]), factored(outside)])

    is_short = sum(map(len, products)) <= _MAX_LITERALS_TO_FACTOR
    return factored(products) if is_short else join(not is_sum, flat(products))


def pruned(space: Space, expression: Expression, on: int, off: int) -> Expression:
    """The expression in its own shape, less each part that the rest makes needless."""
    if not on or not off:
        return TRUE if on else FALSE
    if isinstance(expression, Literal):
        return expression
    if isinstance(expression, Not):
        inner = pruned(space, expression.operand, off, on)
        return inner.opposite if isinstance(inner, Literal) else Not(inner)

    def passes(operand: Expression) -> int:
        """The rows on which the operand leaves the decision to the others."""
        return space.table(operand) if expression.is_and else space.everything ^ space.table(operand)

    tables = [passes(operand) for operand in expression.operands]
    earlier = list(accumulate(tables, and_, initial=off if expression.is_and else on))
    kept: list[Expression] = []
    later = space.everything
    for place in reversed(range(len(tables))):
        if decided_here := earlier[place] & later:
            rows = (on, decided_here) if expression.is_and else (decided_here, off)
            kept.append(pruned(space, expression.operands[place], *rows))
            later &= passes(kept[-1])
    return join(expression.is_and, reversed(kept))
