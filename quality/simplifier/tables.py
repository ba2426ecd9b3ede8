"""Truth tables. A table is an integer with one bit for each row, so that one `&` evaluates 65,536 rows."""

import functools
import math
import operator
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from quality.simplifier.errors import TooManyVariables
from quality.simplifier.expressions import Expression, Literal, Not

MAX_COLUMNS = 16
_MAX_SPELLINGS = 512  # Tests that add no column still have a table each.
_TOO_MANY = (
    f"The conditions have more than {MAX_COLUMNS} different booleans and comparisons, which is the limit. "
    "Split the chain, or give a part of a condition a name."
)
_TESTS: dict[str, Callable[[float, float], bool]] = {
    "": operator.ne,
    "!": operator.eq,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@dataclass(frozen=True)
class Sample:
    """Stands for `weight` neighbouring values that no comparison tells apart."""

    value: float
    weight: int = 1
    equals_nothing: bool = False

    def satisfies(self, literal: Literal) -> bool:
        if self.equals_nothing and literal.operator in ("==", "!="):
            return literal.operator == "!="
        return _TESTS[literal.operator](self.value, literal.constant)


@dataclass(frozen=True)
class Integers:
    least: int | None = None
    most: int | None = None

    def samples(self, constants: Iterable[int]) -> list[Sample]:
        """One for each constant, and for each stretch around them. An endless stretch weighs as much as one value."""
        starts = {start for constant in constants for start in (constant, constant + 1)}
        end = max([*starts, self.least or 0]) + 1 if self.most is None else self.most + 1
        first = min([*starts, end]) - 1 if self.least is None else self.least
        edges = [first, *sorted(start for start in starts if first < start < end)]
        return [Sample(start, stop - start) for start, stop in zip(edges, [*edges[1:], end], strict=True)]


@dataclass(frozen=True)
class AnyNumber:
    """A value of unknown type: it may be a fraction, NaN, or like JavaScript's "3", which is `>= 3` but not `=== 3`."""

    def samples(self, constants: Iterable[int]) -> list[Sample]:
        near = [Sample(constant + step) for constant in constants for step in (-0.5, 0, 0.5)]
        return [*near, *(Sample(sample.value, equals_nothing=True) for sample in near), Sample(math.nan)]


Domain = Integers | AnyNumber
BOOLEAN = Integers(0, 1)


class _Variable:
    def __init__(self, domain: Domain, literals: Sequence[Literal]) -> None:
        self.samples = domain.samples(sorted({literal.constant for literal in literals}))
        self.columns: list[Literal] = []
        self.patterns = [0] * len(self.samples)  # For each sample, its truth in each column.
        for literal in sorted(literals, key=lambda literal: literal.operator in ("==", "!=")):
            if len(self.columns) > MAX_COLUMNS:
                break
            finer = [
                pattern | sample.satisfies(literal) << len(self.columns)
                for sample, pattern in zip(self.samples, self.patterns, strict=True)
            ]
            if len(set(finer)) > len(set(self.patterns)):
                self.columns.append(literal)
                self.patterns = finer


class Space:
    """Every input that some literals can tell apart. Each test that the others do not settle is a column.

    Rows that no input gives, such as `x > 5` without `x > 3`, are left out of `everything` and of each table.
    """

    def __init__(self, literals: Iterable[Literal], domains: Mapping[str, Domain]) -> None:
        self.literals = list(dict.fromkeys(literals))
        if len(self.literals) > _MAX_SPELLINGS:
            raise TooManyVariables(_TOO_MANY)
        grouped: dict[str, list[Literal]] = {}
        for literal in self.literals:
            grouped.setdefault(literal.variable, []).append(literal)
        self._variables = {name: _Variable(domains.get(name, BOOLEAN), group) for name, group in grouped.items()}
        self.columns = [column for variable in self._variables.values() for column in variable.columns]
        if len(self.columns) > MAX_COLUMNS:
            raise TooManyVariables(_TOO_MANY)
        self.everything = (1 << (1 << len(self.columns))) - 1
        self._rows: dict[str, list[int]] = {}
        place = 0
        for name, variable in self._variables.items():
            self._rows[name] = [self._rows_with(pattern, place, len(variable.columns)) for pattern in variable.patterns]
            self.everything &= functools.reduce(operator.or_, self._rows[name])
            place += len(variable.columns)
        self._tables: dict[Literal, int] = {}

    def _rows_with(self, pattern: int, place: int, width: int) -> int:
        rows = ((1 << (1 << place)) - 1) << (pattern << place)
        for higher in range(place + width, len(self.columns)):
            rows |= rows << (1 << higher)
        return rows

    def _rows_where(self, literal: Literal, truth: bool) -> int:
        pairs = zip(self._variables[literal.variable].samples, self._rows[literal.variable], strict=True)
        return functools.reduce(operator.or_, (rows for sample, rows in pairs if sample.satisfies(literal) == truth), 0)

    def decides(self, literal: Literal) -> bool:
        """Whether each row settles this comparison, which must turn at or beside one of the known constants."""
        return not self._rows_where(literal, True) & self._rows_where(literal, False)

    def table(self, expression: Expression) -> int:
        if isinstance(expression, Literal):
            if (found := self._tables.get(expression)) is None:
                found = self._tables[expression] = self._rows_where(expression, True) & self.everything
            return found
        if isinstance(expression, Not):
            return self.everything ^ self.table(expression.operand)
        if not expression.operands:
            return self.everything if expression.is_and else 0
        return functools.reduce(
            operator.and_ if expression.is_and else operator.or_, map(self.table, expression.operands)
        )

    def example(self, rows: int) -> dict[str, float]:
        """The values of one input among `rows`."""
        row = rows & -rows
        return {
            name: next(
                sample.value for sample, its in zip(variable.samples, self._rows[name], strict=True) if its & row
            )
            for name, variable in self._variables.items()
        }

    def count_inputs(self, rows: int) -> int:
        counts, columns = Counter({rows: 1}), len(self.columns)
        for variable in reversed(self._variables.values()):
            columns -= len(variable.columns)
            size, narrower = 1 << columns, Counter[int]()
            for table, count in counts.items():
                for sample, pattern in zip(variable.samples, variable.patterns, strict=True):
                    narrower[table >> pattern * size & (1 << size) - 1] += count * sample.weight
            counts = narrower
        return counts[1]
