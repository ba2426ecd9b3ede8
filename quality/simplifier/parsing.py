"""Reads the conditions of a request."""

import re
from collections.abc import Mapping

from quality.simplifier.errors import Refused
from quality.simplifier.expressions import FALSE, MIRRORED, TRUE, Expression, Literal, Not, join
from quality.simplifier.tables import BOOLEAN, Domain

NAME = re.compile(r"(?:[^\W\d]|\$)[\w$]*(?:\.[\w$]+)*")
_NUMBER = re.compile(r"[+-]?[0-9]{1,30}")
_TOKEN = re.compile(rf"&&|\|\||{NAME.pattern}|[=!]==?|[<>]=?|[+-]?\d[\w.]*|\S")
_SPELLINGS = {"and": "&&", "or": "||", "not": "!", "True": "true", "False": "false", "===": "==", "!==": "!="}
KEYWORDS = frozenset({"and", "or", "not", "true", "false", "True", "False"})
_MAX_DEPTH = 100
_END = ""


class ConditionParser:
    def __init__(self, domains: Mapping[str, Domain]) -> None:
        self._domains = domains
        self._booleans = {name: (Literal(name), Literal(name, "!")) for name in domains if domains[name] is BOOLEAN}
        self._tokens: list[str] = []  # Last first.

    def parse(self, text: str) -> Expression:
        self._tokens = [_END, *(_SPELLINGS.get(token, token) for token in reversed(_TOKEN.findall(text)))]
        expression = self._disjunction(0)
        self._expect(_END, "&& or ||")
        return expression

    def _expect(self, token: str, wanted: str) -> None:
        if (found := self._tokens.pop()) != token:
            raise _unexpected(found, wanted)

    def _disjunction(self, depth: int) -> Expression:
        if depth > _MAX_DEPTH:
            raise Refused(f"The brackets are more than {_MAX_DEPTH} deep.")
        products = [[self._operand(depth)]]
        while self._tokens[-1] in ("&&", "||"):
            if self._tokens.pop() == "||":
                products.append([])
            products[-1].append(self._operand(depth))
        return join(False, (join(True, product) for product in products))

    def _operand(self, depth: int) -> Expression:
        is_negated = False
        while (token := self._tokens.pop()) == "!":
            is_negated = not is_negated
        if token in self._booleans:
            if self._tokens[-1] in MIRRORED:
                is_negated ^= self._denies(token)
            return self._booleans[token][is_negated]
        if token in ("true", "false"):
            return TRUE if (token == "true") != is_negated else FALSE
        if token == "(":
            operand = self._disjunction(depth + 1)
            self._expect(")", "&&, || or a closing bracket")
        else:
            operand = self._comparison(token)
        if not is_negated:
            return operand
        return operand.opposite if isinstance(operand, Literal) else Not(operand)

    def _denies(self, name: str) -> bool:
        """Reads the rest of `flag == false`."""
        operator, value = self._tokens.pop(), self._tokens.pop()
        if operator not in ("==", "!=") or value not in ("true", "false"):
            raise Refused(f"{name} is a boolean. To compare it with a number, declare it as an integer.")
        return (operator == "==") != (value == "true")

    def _comparison(self, left: str) -> Literal:
        is_mirrored = bool(_NUMBER.fullmatch(left))
        if not is_mirrored and left not in self._domains:
            raise self._unknown(left, "a variable, true, false, ! or an opening bracket")
        if (operator := self._tokens.pop()) not in MIRRORED:
            raise _unexpected(operator, f"a comparison of the integer {left}, such as > or ==,")
        right = self._tokens.pop()
        name, constant, operator = (right, left, MIRRORED[operator]) if is_mirrored else (left, right, operator)
        if name in self._booleans:
            raise Refused(f"{name} is a boolean. To compare it with a number, declare it as an integer.")
        if name not in self._domains:
            raise self._unknown(name, "an integer variable")
        if not _NUMBER.fullmatch(constant):
            raise _unexpected(constant, f"a whole number to compare {name} with")
        return Literal(name, operator, int(constant))

    def _unknown(self, token: str, wanted: str) -> Refused:
        if NAME.fullmatch(token) and token not in KEYWORDS:
            return Refused(f"{token[:80]} is not declared. Add it to `variables`.")
        return _unexpected(token, wanted)


def _unexpected(token: str, wanted: str) -> Refused:
    return Refused(f"Expected {wanted} but found {'the end' if token == _END else repr(token[:80])}.")
