"""Conditions as trees. Operands are evaluated from left to right, and only as far as needed."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum
from operator import itemgetter

OPPOSITES = {"": "!", "!": "", "<": ">=", ">=": "<", ">": "<=", "<=": ">", "==": "!=", "!=": "=="}
MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "==": "==", "!=": "!="}


class Binding(IntEnum):
    """How tightly a piece of source holds together, which decides where it needs brackets."""

    LOOSE = 0
    COMPARISON = 1
    TIGHT = 2


@dataclass(frozen=True, slots=True)
class Literal:
    """A boolean (the operator is "", or "!" for its opposite), or a comparison with a constant."""

    variable: str
    operator: str = ""
    constant: int = 0
    # Only for a literal that was read from source code.
    text: str = field(default="", compare=False)
    binding: Binding = field(default=Binding.TIGHT, compare=False)
    has_effects: bool = False

    @property
    def is_comparison(self) -> bool:
        return self.operator in MIRRORED

    @property
    def opposite(self) -> "Literal":
        return replace(self, operator=OPPOSITES[self.operator])


@dataclass(frozen=True, slots=True)
class Not:
    operand: "Expression"


@dataclass(frozen=True, slots=True)
class Junction:
    is_and: bool
    operands: tuple["Expression", ...]


Expression = Literal | Not | Junction
TRUE = Junction(True, ())
FALSE = Junction(False, ())


def join(is_and: bool, operands: Iterable[Expression]) -> Expression:
    flat: list[Expression] = []
    for operand in operands:
        if isinstance(operand, Junction) and operand.is_and == is_and:
            flat += operand.operands
        else:
            flat.append(operand)
    return flat[0] if len(flat) == 1 else Junction(is_and, tuple(flat))


def literals_of(expression: Expression) -> Iterator[Literal]:
    pending = [expression]
    while pending:
        part = pending.pop()
        if isinstance(part, Literal):
            yield part
        elif isinstance(part, Not):
            pending.append(part.operand)
        else:
            pending += reversed(part.operands)


def length_of(expression: Expression) -> int:
    if isinstance(expression, Junction):
        return sum(1 if isinstance(operand, Literal) else length_of(operand) for operand in expression.operands)
    return 1 if isinstance(expression, Literal) else length_of(expression.operand)


def in_order(expression: Expression, place: Callable[[Literal], tuple[int, ...]]) -> Expression:
    """With the operands of each junction sorted by the places of their literals."""

    def ordered(part: Expression) -> tuple[list[tuple[int, ...]], Expression]:
        if not isinstance(part, Junction):
            return [*map(place, literals_of(part))], part
        operands = sorted(map(ordered, part.operands), key=itemgetter(0))
        places = [one for its_places, _ in operands for one in its_places]
        return places, Junction(part.is_and, tuple(operand for _, operand in operands))

    return ordered(expression)[1]


@dataclass(frozen=True)
class Notation:
    and_: str = "&&"
    or_: str = "||"
    not_: str = "!"
    true: str = "true"
    false: str = "false"
    equality_suffix: str = ""

    def write(self, expression: Expression, *, line_break: str = "") -> str:
        """With `line_break`, each of the outermost operands gets a line of its own."""
        if isinstance(expression, Literal):
            return self._literal(expression)
        if isinstance(expression, Not):
            return self.not_ + self._operand(expression.operand, Binding.TIGHT)
        if not expression.operands:
            return self.true if expression.is_and else self.false
        operator = self.and_ if expression.is_and else self.or_
        # Go needs the operator at the end of the line, and Python's style puts it at the start of the next.
        before, after = (line_break, "") if operator.isalpha() else ("", line_break)
        separator = f"{before or ' '}{operator}{after or ' '}"
        return separator.join(self._operand(operand, Binding.COMPARISON) for operand in expression.operands)

    def _literal(self, literal: Literal) -> str:
        if literal.text:
            return literal.text
        if not literal.is_comparison:
            return self.not_ * bool(literal.operator) + literal.variable
        suffix = self.equality_suffix if literal.operator in ("==", "!=") else ""
        return f"{literal.variable} {literal.operator}{suffix} {literal.constant}"

    def _operand(self, operand: Expression, needed: Binding) -> str:
        if isinstance(operand, Literal):
            binding = Binding.COMPARISON if operand.is_comparison and not operand.text else operand.binding
        else:
            binding = Binding.LOOSE if isinstance(operand, Junction) and operand.operands else Binding.TIGHT
        return self.write(operand) if binding >= needed else f"({self.write(operand)})"


SYMBOLS = Notation()
WORDS = Notation("and", "or", "not ", "True", "False")
