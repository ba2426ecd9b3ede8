"""Reads a chain's conditions as expressions, assuming no more about the code than its text shows."""

import re

from tree_sitter import Node

from quality.simplifier.errors import Refused
from quality.simplifier.expressions import FALSE, MIRRORED, TRUE, Binding, Expression, Literal, Not, join
from quality.simplifier.source.dialects import ARITHMETIC, NEGATIONS, OPERATIONS, READS, TIGHT, Dialect
from quality.simplifier.source.nodes import descendants, function_around, is_given_a_value, settings_in, text_of
from quality.simplifier.source.reader import Arm
from quality.simplifier.tables import AnyNumber, Domain, Integers

_MAX_LITERALS = 64
_MAX_DEPTH = 100
_JUNCTIONS = {"&&": True, "and": True, "||": False, "or": False}
_DENIALS = {"!=": "==", "!==": "===", "is not": "is", "not in": "in"}
# Seven digits at most, since a 32-bit float cannot tell larger neighbours apart.
_CONSTANT = re.compile(r"0|-?[1-9]\d{0,6}")
_VOLATILE = re.compile(r"\b(?:volatile|_Atomic|atomic\w*)\b[^;(){}=]*")
_MACRO = re.compile(r"[A-Z][A-Z\d_]+")


def volatile_names(text: str, dialect: Dialect) -> frozenset[str]:
    declarations = _VOLATILE.findall(text) if dialect.name in ("c", "cpp", "java") else []
    return frozenset(re.findall(r"\w+", " ".join(declarations)))


class ConditionReader:
    """For one chain, whose arms must be read in order.

    A side effect may change anything, so the same text before and after one makes two variables.
    """

    def __init__(self, dialect: Dialect, volatile: frozenset[str]) -> None:
        self.dialect, self.volatile = dialect, volatile
        self.domains: dict[str, Domain] = {}
        self._effects = self._literals = 0

    def read(self, arm: Arm) -> Expression:
        assert arm.condition
        return self._effect(arm.condition) if arm.is_fixed else self._expression(arm.condition, 0)

    def _expression(self, node: Node, depth: int) -> Expression:
        if depth > _MAX_DEPTH or self._literals >= _MAX_LITERALS:
            raise Refused(f"The chain has more than {_MAX_LITERALS} tests, or is nested too deeply.")
        inner = node
        while inner.type == "parenthesized_expression" and len(parts := settings_in(inner)) == 1:
            inner = parts[0]
        operator, operands = _operator_of(inner), settings_in(inner)
        if inner.type in OPERATIONS and operator in _JUNCTIONS:
            return join(_JUNCTIONS[operator], [self._expression(operand, depth + 1) for operand in operands])
        if inner.type in NEGATIONS and operator in ("!", "not"):
            return Not(self._expression(operands[0], depth + 1))
        self._literals += 1
        if text_of(inner) in (self.dialect.notation.true, self.dialect.notation.false):
            return TRUE if text_of(inner) == self.dialect.notation.true else FALSE
        return self._effect(node) if self._has_effects(inner) else self._test(inner)

    def _has_effects(self, node: Node) -> bool:
        if self.dialect.name in ("c", "cpp") and _MACRO.fullmatch(text_of(node)):
            return True
        acting = ("<<", ">>") if self.dialect.name == "cpp" else ("<-", "delete")
        return any(
            part.type not in READS
            or (part.type in ARITHMETIC and _operator_of(part) in acting)
            or (part.type.endswith("identifier") and text_of(part) in self.volatile)
            for part in descendants(node)
        )

    def _effect(self, node: Node) -> Literal:
        self._effects += 1
        return Literal(f"effect {self._effects}", text=text_of(node), binding=_binding(node), has_effects=True)

    def _test(self, node: Node) -> Literal:
        subject, test, constant = text_of(node), "", 0
        if node.type in OPERATIONS and len(operands := settings_in(node)) == 2:
            left, right = operands
            operator = _operator_of(node)
            numeric = self._numeric_operator(operator)
            if numeric and self._is_constant(left):
                left, right, numeric = right, left, MIRRORED[numeric]
            if numeric and self._is_constant(right):
                subject, test, constant = f"number {text_of(left)}", numeric, int(text_of(right))
                self.domains[self._variable(subject)] = Integers() if self._is_integer(left) else AnyNumber()
            else:
                subject = f"{text_of(left)} {_DENIALS.get(operator, operator)} {text_of(right)}"
                test = "!" if operator in _DENIALS else ""
        return Literal(self._variable(subject), test, constant, text_of(node), _binding(node))

    def _variable(self, subject: str) -> str:
        return f"{self._effects}: {subject}"

    def _numeric_operator(self, operator: str) -> str | None:
        if self.dialect.name == "javascript":  # Its `==` converts in ways of its own.
            operator = {"===": "==", "!==": "!=", "==": "", "!=": ""}.get(operator, operator)
        return operator if operator in MIRRORED else None

    def _is_constant(self, node: Node) -> bool:
        # Compared with an unsigned value, C's -1 is the largest number.
        is_unsafe = self.dialect.name in ("c", "cpp") and text_of(node).startswith("-")
        return bool(_CONSTANT.fullmatch(text_of(node))) and not is_unsafe

    def _is_integer(self, subject: Node) -> bool:
        """Only a parameter that is declared as one, and is never given another value."""
        function = function_around(subject) if subject.type == "identifier" and self.dialect.integer_types else None
        body = function.child_by_field_name("body") if function else None
        if not function or not body:
            return False
        heads = (child for child in function.named_children if child != body)
        declared = [name.parent for head in heads for name in descendants(head) if _is_name(name, subject)]
        types = [text_of(parameter.child_by_field_name("type")) for parameter in declared if parameter]
        return (
            len(types) == 1
            and bool(re.fullmatch(self.dialect.integer_types, types[0]))
            and not any(_is_name(name, subject) and is_given_a_value(name) for name in descendants(body))
        )


def _is_name(node: Node, name: Node) -> bool:
    return node.type in ("identifier", "shorthand_field_identifier") and node.text == name.text


def _operator_of(node: Node) -> str:
    return " ".join(child.type for child in node.children if not child.is_named)


def _binding(node: Node) -> Binding:
    if node.type in TIGHT:
        return Binding.TIGHT
    return Binding.COMPARISON if node.type in ARITHMETIC and _operator_of(node) != "??" else Binding.LOOSE
