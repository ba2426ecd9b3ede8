"""Shortens a chain from real code, where it matters which tests run, and not only which branch is taken."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from quality.simplifier.chains import Branch, outcomes
from quality.simplifier.conditions import MAX_ROWS_FOR_A_MINIMUM, minimum_forms
from quality.simplifier.covers import StepBudget
from quality.simplifier.expressions import (
    TRUE,
    Expression,
    Junction,
    Literal,
    Not,
    in_order,
    join,
    length_of,
    literals_of,
)
from quality.simplifier.tables import Space

_STEPS = 100_000


@dataclass
class _Trace:
    """The rows on which each test runs."""

    effects: list[tuple[str, int]] = field(default_factory=list)
    reads: dict[tuple[str, bool], int] = field(default_factory=dict)

    @classmethod
    def of(cls, space: Space, chain: Sequence[Branch]) -> "_Trace":
        trace, rows = cls(), space.everything
        for branch in chain:
            rows ^= trace._run(space, branch.condition, rows)
        return trace

    def _run(self, space: Space, expression: Expression, rows: int) -> int:
        """Gives those of `rows` on which the expression is true."""
        if isinstance(expression, Not):
            return rows ^ self._run(space, expression.operand, rows)
        if isinstance(expression, Junction):
            undecided = rows
            for operand in expression.operands:
                true = self._run(space, operand, undecided)
                undecided = true if expression.is_and else undecided ^ true
            return undecided if expression.is_and else rows ^ undecided
        if expression.has_effects:
            self.effects.append((expression.variable, rows))
        else:
            # Where `x > 3` can be asked, so can `x > 5`. That `x == 3` can be asked does not show it.
            key = expression.variable, expression.operator in ("<", "<=", ">", ">=")
            self.reads[key] = self.reads.get(key, 0) | rows
        return rows & space.table(expression)

    def stays_within(self, original: "_Trace") -> bool:
        """The same side effects in the same order, and no test on an input that a guard kept it from."""
        has_new_reads = any(rows & ~original.reads.get(key, 0) for key, rows in self.reads.items())
        return self.effects == original.effects and not has_new_reads


def shorten(
    space: Space, chain: list[Branch], default: str | None, may_join: Callable[[Branch, Branch], bool]
) -> list[Branch]:
    """Takes small steps, each of which is checked against the original on every row. Branches keep their order."""
    wanted, original, effort = outcomes(space, chain, default), _Trace.of(space, chain), StepBudget(_STEPS)

    def is_faithful(other: list[Branch]) -> bool:
        return outcomes(space, other, default) == wanted and _Trace.of(space, other).stays_within(original)

    while (shorter := next(filter(is_faithful, _steps(space, chain, may_join, effort)), None)) is not None:
        chain = shorter
    return chain


def _steps(
    space: Space, chain: list[Branch], may_join: Callable[[Branch, Branch], bool], effort: StepBudget
) -> Iterator[list[Branch]]:
    for place in reversed(range(len(chain))):
        yield chain[:place] + chain[place + 1 :]
    remaining = space.everything
    for place, branch in enumerate(chain):
        if taken := remaining & space.table(branch.condition):  # A dead branch that has to stay is left as written.
            if branch.condition != TRUE:
                yield [*chain[:place], replace(branch, condition=TRUE)]
            for condition in _shorter(space, branch.condition, taken, remaining ^ taken, effort):
                yield [*chain[:place], replace(branch, condition=condition), *chain[place + 1 :]]
        remaining ^= taken
    for place, (branch, following) in enumerate(pairwise(chain)):
        if branch.output == following.output and following.condition != TRUE and may_join(branch, following):
            joined = replace(branch, condition=join(False, [branch.condition, following.condition]))
            yield [*chain[:place], joined, *chain[place + 2 :]]


def _shorter(space: Space, condition: Expression, on: int, off: int, effort: StepBudget) -> Iterator[Expression]:
    yield from _with_a_part_removed(condition)
    literals = list(literals_of(condition))
    is_small = 2 ** len({literal.variable for literal in literals}) <= MAX_ROWS_FOR_A_MINIMUM
    if len(literals) > 2 and is_small and off and not any(literal.has_effects for literal in literals):
        for form in minimum_forms(space, on, off, list(dict.fromkeys(_signed(condition, False))), effort):
            if length_of(form) < len(literals):
                yield in_order(form, lambda literal: (literals.index(literal),))


def _with_a_part_removed(expression: Expression) -> Iterator[Expression]:
    if isinstance(expression, Not):
        for inner in _with_a_part_removed(expression.operand):
            yield inner.operand if isinstance(inner, Not) else Not(inner)
    elif isinstance(expression, Junction):
        for place in reversed(range(len(expression.operands))):
            before, after = expression.operands[:place], expression.operands[place + 1 :]
            yield join(expression.is_and, (*before, *after))
            for inner in _with_a_part_removed(expression.operands[place]):
                yield join(expression.is_and, (*before, inner, *after))


def _signed(expression: Expression, is_negated: bool) -> Iterator[Expression]:
    if isinstance(expression, Literal):
        yield Not(expression) if is_negated else expression
    elif isinstance(expression, Not):
        yield from _signed(expression.operand, not is_negated)
    else:
        for operand in expression.operands:
            yield from _signed(operand, is_negated)
